// Takes the code for the link's targets out of bundles, offload binaries and fat host objects.
//
// A compressed bundle is inflated into the thread's scratch buffer, and only the images that were
// chosen are copied out. Of an archive member that may never be needed, an ordinary link keeps only
// the names that it defines, and inflates it again if one of them is wanted.
#include "input/unpack.h"

#include "input/format.h"
#include "input/object.h"

enum { COST_PER_CONTAINER = 20000, COST_PER_OBJECT = 3000, INFLATE_COST_PER_BYTE = 8 };

typedef struct {
    const WantedVec *targets;
    bool may_index; // No pass looks into a member before it is needed, and there is one target.
    VEC(Input *) containers;
} Unpacking;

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
        if (file_has_target(input->file) && input->file->is_parsed && !input->file->is_lazy)
            return input->file;
    return NULL;
}

WantedTarget wanted_target(Task *task, const Link *link) {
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

// An image goes by the name of its container.
static InputFile *file_of_image(Task *task, const InputFile *container, const DeviceImage *image) {
    InputFile *file = NEW(task, InputFile);
    *file = (InputFile){
        FILE_BITCODE, container->name,         container->archive,           container->path,
        image->bytes, .mode = container->mode, .is_lazy = container->is_lazy};
    Format format = format_of(image->bytes);
    if (format == FORMAT_ELF || format == FORMAT_HOST_ELF)
        format_identify_elf(task, file);
    if (format != FORMAT_BITCODE && file->kind != FILE_OBJECT)
        diag_fail(task, MSG_FOREIGN_INPUT, "%s: the offload bundle's entry is %s",
                  file_label(task, file),
                  file->kind == FILE_SHARED
                      ? "linked already; compile with -fgpu-rdc to get one that can be linked"
                      : "neither an object nor LLVM bitcode");
    return file;
}

// Makes the input stand for the image by the names that it defines, as an archive's index would.
// Returns false if the image has to be kept.
static bool index_in_place_of_bytes(Task *task, Input *input, const Package *package,
                                    const DeviceImage *image) {
    InputFile *file = file_of_image(task, input->file, image);
    StrVec names = {0};
    if (file->kind != FILE_OBJECT || !object_defined_names(task, file, &names) || !names.count)
        return false;
    VEC_EACH (name, names)
        name->data = arena_copy(task, *name);
    CompressedImage *compressed = NEW(task, CompressedImage);
    *compressed = (CompressedImage){package, image->offset};
    file->compressed = compressed;
    file->bytes.data = NULL;
    *input = (Input){file, names.items, RAW_ARRAY(task, Symbol *, names.count), names.count};
    return true;
}

static void choose_images(Task *task, const Unpacking *unpacking, Container *container,
                          const Package *package, Input *input) {
    const WantedVec *targets = unpacking->targets;
    Unpacked *unpacked = input->file->unpacked;
    ImageVec images = package_open(task, package, INFLATE_TO_SCRATCH, container);
    unpacked->has_code |= images.count > 0;
    bool may_index = unpacking->may_index && input->file->is_lazy && container->packages.count == 1;
    for (size_t t = 0; t < targets->count; t++) {
        ImageVec *chosen = &unpacked->by_target[t];
        size_t first = chosen->count;
        fit_choose(task, package, &images, &targets->items[t], chosen);
        if (chosen->count == first && images.count && !unpacked->offered)
            unpacked->offered = fit_list_targets(task, &images);
        // A bundle gives one image at most.
        if (chosen->count == first || !package->compressed.size)
            continue;
        DeviceImage *image = &chosen->items[first];
        if (may_index && index_in_place_of_bytes(task, input, package, image))
            return;
        image->bytes.data = arena_copy(task, image->bytes);
    }
}

static void unpack_one(Task *task, void *arg, size_t item) {
    const Unpacking *unpacking = arg;
    Input *input = unpacking->containers.items[item];
    InputFile *file = input->file;
    input->indexed_count = 0; // An archive's index lists the host's symbols, if any.
    Container container = {0};
    container_read(task, file_label(task, file), file->bytes, &container);
    Unpacked *unpacked = file->unpacked = NEW(task, Unpacked);
    unpacked->by_target = NEW_ARRAY(task, ImageVec, unpacking->targets->count);
    VEC_EACH (package, container.packages) {
        unpacked->has_finished_code |= package->is_finished;
        if (!package->is_finished)
            choose_images(task, unpacking, &container, package, input);
    }
    unpacked->host = container.host;
}

static bool registers(const InputFile *file) {
    const HostNeeds *host = file->unpacked ? &file->unpacked->host : NULL;
    return host && (host->wanted.count || host->entries.count || host->unsupported);
}

// The host finds kernels by name at run time, and we cannot see which members its linker takes. So
// each member that registers something is loaded, unless the same file is in the link already, as
// when an archive is named twice. Names cannot tell: without unit ids, all units have the same.
static void load_registering_members(Task *task, const Unpacking *unpacking) {
    FileVec members = {0};
    VEC_EACH (input, unpacking->containers)
        if ((*input)->file->is_lazy && registers((*input)->file))
            VEC_PUSH(task, members, (*input)->file);
    StrMap loaded = {0};
    VEC_EACH (input, unpacking->containers)
        if (members.count && !(*input)->file->is_lazy)
            *strmap_slot(task, &loaded, (*input)->file->bytes) = *input;
    VEC_EACH (member, members) {
        void **same = strmap_slot(task, &loaded, (*member)->bytes);
        (*member)->is_lazy = *same != NULL;
        *same = member;
    }
}

static bool lacks_target(const InputFile *file, size_t target) {
    return file->kind == FILE_CONTAINER && !file->unpacked->by_target[target].count;
}

static void report_host_file(Task *task, const InputFile *file) {
    format_report_machine(task, file);
    if (file->unpacked->has_finished_code)
        diag_note(task,
                  "its device code is linked already; compile with -fgpu-rdc to link it here");
}

static void report_miss(Task *task, const InputFile *file, const WantedTarget *wanted,
                        bool is_optional) {
    const char *label = file_label(task, file), *offered = file->unpacked->offered;
    bool is_host = format_of(file->bytes) == FORMAT_HOST_ELF;
    const char *what = is_host ? "host object" : "offload bundle";
    __auto_type report = is_optional ? diag_warn : diag_error;
    if (is_host && !file->unpacked->has_code) {
        // A device link is given all of a program's objects, and a library has such members too.
        if (!wanted->is_exact && !is_optional)
            report_host_file(task, file);
    } else if (!wanted->origin) {
        report(task, MSG_BUNDLE_TARGET, "%s: the %s has no AMDGPU entry", label, what);
    } else {
        report(task, MSG_BUNDLE_TARGET,
               "%s: the %s has no entry for %s, %s target of %s; it has code for %s", label, what,
               target_id_text(task, wanted->id), wanted->is_exact ? "a" : "the", wanted->origin,
               offered ? offered : "no AMDGPU target");
    }
}

// A library may have some members for other processors only, but not all.
static void report_misses(Task *task, const Link *link, const WantedTarget *wanted, size_t target) {
    StrMap served = {0};
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        if (file->archive && !lacks_target(file, target))
            *strmap_slot(task, &served, str_of(file->archive)) = input;
    }
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        if (lacks_target(file, target))
            report_miss(task, file, wanted,
                        file->archive && file->is_lazy &&
                            strmap_get(&served, str_of(file->archive)));
    }
}

// Joined units have no boundaries, so only the counts can show that one of them lacks a target.
static void check_counts(Task *task, const InputFile *file, const WantedVec *targets) {
    const ImageVec *images = file->unpacked->by_target;
    size_t most = 0;
    for (size_t t = 0; t < targets->count; t++)
        most = images[t].count > images[most].count ? t : most;
    for (size_t t = 0; t < targets->count; t++)
        if (images[t].count && images[t].count < images[most].count)
            diag_warn(task, MSG_BUNDLE_TARGET,
                      "%s has %zu units for %s, but only %zu for %s; compile them all with the "
                      "same --offload-arch",
                      file_label(task, file), images[most].count,
                      target_id_text(task, targets->items[most].id), images[t].count,
                      target_id_text(task, targets->items[t].id));
}

void unpack_for_targets(Task *task, Link *link, const WantedVec *targets) {
    const Config *config = link->config;
    Unpacking unpacking = {targets, !config->offload_archs.count && !config->dependent_libraries &&
                                        !config->fat_lto_objects};
    uint64_t cost = 0;
    VEC_EACH (input, link->inputs) {
        Str bytes = input->file->bytes;
        if (input->file->kind != FILE_CONTAINER)
            continue;
        VEC_PUSH(task, unpacking.containers, input);
        cost += COST_PER_CONTAINER +
                (str_starts_with(bytes, STR("CCOB")) ? bytes.size * INFLATE_COST_PER_BYTE : 0);
    }
    parallel_for(task, unpacking.containers.count, cost, unpack_one, &unpacking);
    load_registering_members(task, &unpacking);
    for (size_t t = 0; t < targets->count && unpacking.containers.count; t++)
        report_misses(task, link, &targets->items[t], t);
    VEC_EACH (input, unpacking.containers)
        if ((*input)->file->kind == FILE_CONTAINER)
            check_counts(task, (*input)->file, targets);
}

void unpack_add_images(Task *task, InputVec *inputs, const InputFile *container, size_t target) {
    VEC_EACH (image, container->unpacked->by_target[target])
        VEC_PUSH(task, *inputs, (Input){file_of_image(task, container, image)});
}

static bool awaits_parsing(const Input *input) {
    return input->file->kind == FILE_OBJECT && !input->file->is_parsed && !input->indexed_count;
}

static void parse_if_awaited(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    if (awaits_parsing(&link->inputs.items[item]))
        object_parse(task, link->config, link->inputs.items[item].file);
}

void parse_remaining_objects(Task *task, Link *link) {
    uint64_t cost = 0;
    VEC_EACH (input, link->inputs)
        cost += awaits_parsing(input) ? COST_PER_OBJECT + input->file->bytes.size / 32 : 0;
    parallel_for(task, link->inputs.count, cost, parse_if_awaited, link);
}

void unpack_containers(Task *task, Link *link) {
    if (!link->has_containers)
        return;
    WantedTarget wanted = wanted_target(task, link);
    unpack_for_targets(task, link, &(WantedVec){&wanted, 1, 1});
    if (task->error_count)
        return;
    InputVec inputs = {0};
    VEC_RESERVE(task, inputs, link->inputs.count);
    VEC_EACH (input, link->inputs) {
        if (input->file->kind == FILE_CONTAINER)
            unpack_add_images(task, &inputs, input->file, 0);
        else
            VEC_PUSH(task, inputs, *input);
    }
    link->inputs = inputs;
    parse_remaining_objects(task, link);
}
