// Sends each input of a device link to the targets that it suits.
//
// The outer link finds and reads every file and opens every container, but parses no object. Each
// target's link then makes its own InputFiles over the same bytes, since a link changes them.
#include "input/route.h"

#include "container/bundle.h"
#include "input/bitcode.h"
#include "input/shared.h"
#include "input/texts.h"

static const char option[] = "--offload-arch";

static bool is_generic(TargetId id) {
    return processor_is_generic(processor_by_mach(id.mach));
}

// HIP takes the first entry that suits the GPU, so generic code goes last.
static bool comes_before(Task *task, TargetId a, TargetId b) {
    return is_generic(a) != is_generic(b)
               ? is_generic(b)
               : strcmp(target_id_text(task, a), target_id_text(task, b)) < 0;
}

// For the same reason, no GPU may suit two entries for one processor.
static void check_overlap(Task *task, TargetId a, TargetId b) {
    for (TargetMode mode = 0; mode < MODE_COUNT && a.mach == b.mach; mode++) {
        if ((a.modes[mode] == SETTING_ANY) == (b.modes[mode] == SETTING_ANY))
            continue;
        diag_error(task, MSG_CONFLICTING_OPTIONS, "%s: %s and %s may not be used together", option,
                   target_id_text(task, a), target_id_text(task, b));
        diag_note(task, "give %s in both or in neither", target_mode_name(mode));
        task_unwind(task);
    }
}

static void add_target(Task *task, DeviceLink *device, Str text) {
    WantedTarget wanted = {.origin = option, .is_exact = true};
    const char *problem = target_id_parse(task, text, &wanted.id);
    if (problem)
        diag_fail(task, MSG_BAD_TARGET_ID, "%s=%.*s: %s", option, STR_ARG(text), problem);
    WantedVec *targets = &device->targets;
    VEC_EACH (other, *targets) {
        if (other->id.mach == wanted.id.mach &&
            memcmp(other->id.modes, wanted.id.modes, sizeof wanted.id.modes) == 0)
            return;
        check_overlap(task, other->id, wanted.id);
    }
    VEC_PUSH(task, *targets, wanted);
    size_t at = targets->count - 1;
    for (; at && comes_before(task, wanted.id, targets->items[at - 1].id); at--)
        targets->items[at] = targets->items[at - 1];
    targets->items[at] = wanted;
}

void choose_targets(Task *task, Link *link) {
    DeviceLink *device = link->device = NEW(task, DeviceLink);
    device->outer = link;
    VEC_EACH (list, link->config->offload_archs) {
        const char *at = *list;
        do {
            Str text = {at, strcspn(at, ",")};
            add_target(task, device, text);
            at += text.size;
        } while (*at++);
    }
    VEC_EACH (target, device->targets)
        VEC_PUSH(task, device->images, (DeviceImage){str_of(target_id_text(task, target->id))});
    const Config *config = link->config;
    if (config->split_debug && config->build_id == BUILD_ID_HEX && device->targets.count > 1) {
        diag_error(
            task, MSG_CONFLICTING_OPTIONS,
            "--split-debug and --build-id=0x... may not be used together for several targets");
        diag_note(task, "a debugger finds each target's DWARF by its own build id");
    }
    if (bundle_list_size(&device->images) > BUNDLE_LIST_ROOM)
        diag_fail(
            task, MSG_TOO_LARGE,
            "%s: the list of %zu targets does not fit the %d bytes of a bundle that HIP reads",
            option, device->targets.count, BUNDLE_LIST_ROOM);
}

// What a file that is no container was built for. With no processor, it suits every target.
static TargetId id_of_file(Task *task, const InputFile *file) {
    if (file->kind == FILE_BITCODE) {
        const Processor *processor = bitcode_processor(task, file);
        return processor ? target_id_of_processor(processor) : (TargetId){0};
    }
    TargetId id = target_id_of(file->target);
    return target_has_settings(file->target) ? id : (TargetId){id.mach};
}

typedef struct {
    bool suits_a_target;
    TargetId id; // Of the first file with this name.
} Verdict;

// An archive is judged as a whole, since a library may hold code for many processors.
static void report_unsuited(Task *task, const Link *link) {
    StrMap verdicts = {0};
    TextVec names = {0};
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        if (file->kind == FILE_CONTAINER && !file->unpacked->has_code)
            continue;
        const char *name = file->archive ? file->archive : file->name;
        void **slot = strmap_slot(task, &verdicts, str_of(name));
        if (!*slot) {
            *slot = memcpy(NEW(task, Verdict), &(Verdict){.id = input->built_for}, sizeof(Verdict));
            VEC_PUSH(task, names, name);
        }
        VEC_EACH (target, link->device->targets)
            ((Verdict *)*slot)->suits_a_target |= fit_of(input->built_for, target) != 0;
    }
    VEC_EACH (name, names) {
        const Verdict *verdict = strmap_get(&verdicts, str_of(*name));
        if (!verdict->suits_a_target)
            diag_warn(task, MSG_UNUSED_INPUT,
                      "%s is for %s, which suits no target of %s, so it is left out", *name,
                      target_id_text(task, verdict->id), option);
    }
}

void route_inputs(Task *task, Link *link) {
    DeviceLink *device = link->device;
    unpack_for_targets(task, link, &device->targets);
    size_t count = device->targets.count;
    device->has_own_code = NEW_ARRAY(task, bool, count);
    VEC_EACH (input, link->inputs) {
        if (input->file->kind == FILE_CONTAINER)
            continue;
        input->built_for = id_of_file(task, input->file);
        for (size_t t = 0; t < count && !input->file->is_lazy; t++)
            device->has_own_code[t] |= input->built_for.mach == device->targets.items[t].id.mach;
    }
    report_unsuited(task, link);
}

// With both gfx1100 and gfx11-generic among the targets and the objects, the generic objects are
// meant for the generic link. In the other they serve only as a library.
static bool is_meant_for_family(const DeviceLink *device, size_t target, TargetId id) {
    if (id.mach == device->targets.items[target].id.mach || !device->has_own_code[target])
        return false;
    VEC_EACH (other, device->targets)
        if (other->id.mach == id.mach)
            return true;
    return false;
}

static void take_file(Task *task, Link *link, Input input) {
    const InputFile *original = input.file;
    InputFile *file = input.file = NEW(task, InputFile);
    *file = (InputFile){original->kind, original->name,   original->archive,
                        original->path, original->bytes,  original->deferred,
                        original->mode, original->target, original->is_lazy};
    if (file->kind == FILE_SHARED)
        shared_parse(task, file, original->shared->soname);
    else
        file->is_lazy |= is_meant_for_family(link->device, link->target_index, input.built_for);
    input.indexed_symbols = RAW_ARRAY(task, Symbol *, input.indexed_count);
    VEC_PUSH(task, link->inputs, input);
}

void take_inputs(Task *task, Link *link) {
    const Link *outer = link->device->outer;
    const WantedTarget *wanted = &link->device->targets.items[link->target_index];
    read_scripts_again(task, link, outer);
    link->output_path = outer->output_path;
    VEC_RESERVE(task, link->inputs, outer->inputs.count);
    VEC_EACH (input, outer->inputs) {
        if (input->file->kind == FILE_CONTAINER)
            unpack_add_images(task, &link->inputs, input->file, link->target_index);
        else if (fit_of(input->built_for, wanted))
            take_file(task, link, *input);
    }
    if (!link->inputs.count) {
        diag_error(task, MSG_NO_INPUT, "no input has code for this target");
        diag_note(task, "compile with -fgpu-rdc and the same %s", option);
    }
    parse_remaining_objects(task, link);
}

void report_family_kernels(Task *task, const Link *link) {
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        bool is_lazy_by_option = file->mode.in_lib || (file->archive && !file->mode.whole_archive);
        if (!file->is_lazy || file->is_loaded || is_lazy_by_option)
            continue;
        for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
            const Symbol *symbol = file_global(file, i);
            Str name = symbol_name(symbol), suffix = STR(".kd");
            if (file->elf_symbols[i].st_shndx == SHN_UNDEF || symbol_is_defined(symbol) ||
                !str_ends_with(name, suffix))
                continue;
            diag_warn(task, MSG_UNUSED_INPUT,
                      "kernel '%.*s' is missing: only %s has it, which went to the generic target",
                      (int)(name.size - suffix.size), name.data, file_label(task, file));
            diag_note(task, "HIP loads this entry and not the generic one; compile it for both");
        }
    }
}
