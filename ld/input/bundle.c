// An entry is named "kind-triple-targetid". The processor's own code is preferred to its family's,
// and that to code for no processor; then the closest xnack and sramecc settings win.
#include "input/bundle.h"

#include "input/format.h"
#include "input/object.h"

#include <inttypes.h>

enum { MAGIC_SIZE = 24, ENTRY_HEADER_SIZE = 24, COMPRESSED_PREFIX_SIZE = 8, HASH_SIZE = 8 };
enum { FITS_ANY_PROCESSOR = 1, FITS_FAMILY = 10, FITS_PROCESSOR = 20 };

typedef struct {
    Str target; // Empty if it names no processor.
    Str bytes;
} Entry;

typedef VEC(Entry) EntryVec;

typedef struct {
    Input *input;
    const char *complaint; // Null if it has the target.
} Bundle;

typedef struct {
    const Config *config;
    WantedTarget wanted;
    VEC(Bundle) bundles;
} Opening;

// By version: the widths of the two sizes that follow the prefix.
static const struct {
    uint8_t total, plain;
} size_widths[] = {[1] = {0, 4}, [2] = {4, 4}, [3] = {8, 8}};

static _Noreturn void reject(Task *task, const InputFile *file, const char *cause) {
    diag_fail(task, MSG_BAD_BUNDLE, "%s: damaged offload bundle: %s", file_label(task, file),
              cause);
}

static uint64_t load_size(const char *at, size_t width) {
    return width == 4 ? load32(at) : load64(at);
}

static Str inflate_bundle(Task *task, const InputFile *file) {
    Str bytes = file->bytes;
    if (bytes.size < COMPRESSED_PREFIX_SIZE)
        reject(task, file, "its header is truncated");
    unsigned version = load16(bytes.data + 4), method = load16(bytes.data + 6);
    if (version == 0 || version >= COUNT(size_widths) || method > 1)
        diag_fail(task, MSG_BAD_BUNDLE,
                  "%s: compressed offload bundle of version %u and method %u; versions 1 to %zu "
                  "with zlib or zstd are known",
                  file_label(task, file), version, method, COUNT(size_widths) - 1);
    size_t total_width = size_widths[version].total, plain_width = size_widths[version].plain;
    size_t start = COMPRESSED_PREFIX_SIZE + total_width + plain_width + HASH_SIZE;
    if (bytes.size < start)
        reject(task, file, "its header is truncated");
    const char *sizes = bytes.data + COMPRESSED_PREFIX_SIZE;
    uint64_t total = total_width ? load_size(sizes, total_width) : bytes.size;
    if (total < start || total > bytes.size)
        reject(
            task, file,
            text_printf(task, "it has %zu bytes, but its header says %" PRIu64, bytes.size, total));
    return decompress(task, method ? CODEC_ZSTD : CODEC_ZLIB,
                      (Str){bytes.data + start, total - start},
                      load_size(sizes + total_width, plain_width), file_label(task, file));
}

static const char *find_text(Str text, const char *part) {
    return str_find(text, str_of(part));
}

static void add_entry(Task *task, EntryVec *entries, Str id, Str bytes) {
    if (!find_text(id, "-amdgcn-") && !find_text(id, "-amdgpu"))
        return;
    const char *dash = find_text(id, "-gfx");
    Str target = str_skip(id, dash ? (size_t)(dash + 1 - id.data) : id.size);
    VEC_PUSH(task, *entries, (Entry){target, bytes});
}

// Only those for AMDGPU.
static EntryVec read_entries(Task *task, const InputFile *file) {
    Str bytes = file->bytes;
    if (str_starts_with(bytes, STR("CCOB")))
        bytes = inflate_bundle(task, file);
    uint64_t at = MAGIC_SIZE + sizeof(uint64_t);
    if (bytes.size < at || !str_starts_with(bytes, STR("__CLANG_OFFLOAD_BUNDLE__")))
        reject(task, file, "it has no complete header");
    EntryVec entries = {0};
    for (uint64_t left = load64(bytes.data + MAGIC_SIZE); left; left--) {
        if (!range_fits(at, ENTRY_HEADER_SIZE, bytes.size))
            reject(task, file, "its list of entries is truncated");
        uint64_t offset = load64(bytes.data + at), size = load64(bytes.data + at + 8);
        uint64_t id_size = load64(bytes.data + at + 16);
        at += ENTRY_HEADER_SIZE;
        if (!range_fits(at, id_size, bytes.size))
            reject(task, file, "its list of entries is truncated");
        if (!range_fits(offset, size, bytes.size))
            reject(task, file, "an entry lies outside it; is the file truncated?");
        add_entry(task, &entries, (Str){bytes.data + at, id_size},
                  (Str){bytes.data + offset, size});
        at += id_size;
    }
    return entries;
}

// 0 if the entry cannot serve; else the more, the better.
static unsigned fit_of(Task *task, const Entry *entry, WantedTarget wanted) {
    if (!entry->target.size || !wanted.origin)
        return FITS_ANY_PROCESSOR;
    TargetId id;
    if (target_id_parse(task, entry->target, &id))
        return 0;
    const Processor *processor = processor_by_mach(wanted.id.mach);
    if (id.mach != wanted.id.mach && !(processor && processor->family == id.mach))
        return 0;
    unsigned fit = id.mach == wanted.id.mach ? FITS_PROCESSOR : FITS_FAMILY;
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++) {
        Setting theirs = id.modes[mode], ours = wanted.id.modes[mode];
        if (theirs != ours && theirs >= SETTING_OFF && ours >= SETTING_OFF)
            return 0;
        fit += theirs == ours;
    }
    return fit;
}

static const char *list_targets(Task *task, const EntryVec *entries) {
    Buffer text = {0};
    VEC_EACH (entry, *entries) {
        Str name = entry->target.size ? entry->target : STR("no particular processor");
        buffer_printf(task, &text, "%s%.*s", text.count ? ", " : "", STR_ARG(name));
    }
    return entries->count ? buffer_text(task, &text) : "no AMDGPU target";
}

// Makes the file's bytes those of its best entry. If it has none, returns the text of a message.
static const char *select_entry(Task *task, InputFile *file, WantedTarget wanted) {
    EntryVec entries = read_entries(task, file);
    const Entry *best = NULL;
    unsigned best_fit = 0;
    bool is_tied = false;
    VEC_EACH (entry, entries) {
        unsigned fit = fit_of(task, entry, wanted);
        if (fit > best_fit) {
            best = entry;
            best_fit = fit;
            is_tied = false;
        } else if (best && fit == best_fit) {
            is_tied = true;
        }
    }
    if (is_tied)
        diag_fail(task, MSG_BUNDLE_TARGET,
                  "%s: the offload bundle has entries for %s; choose one with --mcpu",
                  file_label(task, file), list_targets(task, &entries));
    if (best) {
        file->bytes = best->bytes;
        return NULL;
    }
    if (!wanted.origin)
        return text_printf(task, "%s: the offload bundle has no AMDGPU entry",
                           file_label(task, file));
    return text_printf(task,
                       "%s: the offload bundle has no entry for %s, the target of %s; it has "
                       "code for %s",
                       file_label(task, file), target_id_text(task, wanted.id), wanted.origin,
                       list_targets(task, &entries));
}

static WantedTarget parse_option(Task *task, const char *option, const char *value) {
    WantedTarget wanted = {.origin = option};
    const char *problem = target_id_parse(task, str_of(value), &wanted.id);
    if (problem)
        diag_fail(task, MSG_BAD_TARGET_ID, "%s=%s: %s", option, value, problem);
    return wanted;
}

// A member that may never be loaded has no say.
static const InputFile *first_plain_object(const Link *link) {
    VEC_EACH (input, link->inputs)
        if (input->file->kind == FILE_OBJECT && input->file->is_parsed && !input->file->is_lazy)
            return input->file;
    return NULL;
}

WantedTarget bundle_wanted_target(Task *task, const Link *link) {
    const Config *config = link->config;
    if (config->mcpu)
        return parse_option(task, "--mcpu", config->mcpu);
    const InputFile *first = first_plain_object(link);
    if (first)
        return (WantedTarget){target_id_of(first->target), file_label(task, first)};
    for (size_t i = config->lto_options.count; i--;) {
        const char *cpu = text_after(config->lto_options.items[i], "mcpu=");
        if (cpu)
            return parse_option(task, "-plugin-opt=mcpu", cpu);
    }
    return (WantedTarget){0};
}

static void open_bundle(Task *task, void *arg, size_t item) {
    const Opening *opening = arg;
    Bundle *bundle = &opening->bundles.items[item];
    InputFile *file = bundle->input->file;
    bundle->input->indexed_count = 0;
    bundle->complaint = select_entry(task, file, opening->wanted);
    Format format = format_of(file->bytes);
    file->kind = FILE_BITCODE;
    if (bundle->complaint || format == FORMAT_BITCODE)
        return;
    if (format == FORMAT_ELF)
        format_identify_elf(task, file);
    if (file->kind != FILE_OBJECT)
        diag_fail(task, MSG_FOREIGN_INPUT, "%s: the offload bundle's entry is %s",
                  file_label(task, file),
                  file->kind == FILE_SHARED
                      ? "linked already; compile with -fgpu-rdc to get one that can be linked"
                      : "neither an object nor LLVM bitcode");
    object_parse(task, opening->config, file);
}

// A library may have some members for other processors only, but not all.
static void report_misses(Task *task, const Opening *opening) {
    StrMap served = {0};
    VEC_EACH (bundle, opening->bundles)
        if (!bundle->complaint && bundle->input->file->archive)
            *strmap_slot(task, &served, str_of(bundle->input->file->archive)) = bundle;
    VEC_EACH (bundle, opening->bundles) {
        const InputFile *file = bundle->input->file;
        if (!bundle->complaint)
            continue;
        bool is_optional =
            file->archive && file->is_lazy && strmap_get(&served, str_of(file->archive));
        (is_optional ? diag_warn : diag_error)(task, MSG_BUNDLE_TARGET, "%s", bundle->complaint);
        bundle->input->file = NULL;
    }
}

void bundle_open_inputs(Task *task, Link *link) {
    Opening opening = {link->config};
    uint64_t cost = 0;
    VEC_EACH (input, link->inputs) {
        if (input->file->kind == FILE_CONTAINER) {
            VEC_PUSH(task, opening.bundles, (Bundle){input});
            cost += input->file->bytes.size;
        }
    }
    if (!opening.bundles.count)
        return;
    opening.wanted = bundle_wanted_target(task, link);
    parallel_for(task, opening.bundles.count, cost, open_bundle, &opening);
    report_misses(task, &opening);
}
