// Works out the output's target (OS ABI, code object version, processor, xnack and sramecc) from
// those of the inputs and --mcpu, and reports the inputs that do not fit together.
#include "amdgpu/passes.h"

// The target so far, and who set each part of it. A null file stands for --mcpu.
typedef struct {
    const InputFile *first; // Gives the OS ABI and the code object version.
    TargetId id;
    const InputFile *processor_from;
    const InputFile *mode_from[MODE_COUNT];
    const Processor *member; // Generic code for its family is finalised. May be null.
} Merge;

static const char *origin_label(Task *task, const InputFile *file) {
    return file ? file_label(task, file) : "--mcpu";
}

static void report_clash(Task *task, const char *what, const InputFile *file, const char *value,
                         const InputFile *other, const char *other_value) {
    diag_error(task, MSG_INCOMPATIBLE_TARGET, "incompatible %s: %s is for %s, but %s is for %s",
               what, file_label(task, file), value, origin_label(task, other), other_value);
}

static const char *os_label(Task *task, Target target) {
    const char *name = target_os_name(target.os_abi);
    return name ? text_printf(task, "OS %s", name) : text_printf(task, "OS ABI %u", target.os_abi);
}

static const char *version_label(Task *task, Target target) {
    unsigned version = target_code_object_version(target);
    return version ? text_printf(task, "code object version %u", version)
                   : text_printf(task, "ABI version %u", target.abi_version);
}

static bool check_abi(Task *task, const InputFile *first, const InputFile *file) {
    Target ours = first->target, theirs = file->target;
    if (theirs.os_abi != ours.os_abi) {
        report_clash(task, "OS ABI", file, os_label(task, theirs), first, os_label(task, ours));
        diag_note(task, "build both with the same triple");
        return false;
    }
    if (theirs.abi_version != ours.abi_version) {
        report_clash(task, "ABI version", file, version_label(task, theirs), first,
                     version_label(task, ours));
        diag_note(task, "build both with the same -mcode-object-version");
        return false;
    }
    return true;
}

// What generic code becomes on a member of its family; any other id is left as it is.
static TargetId finalise(TargetId id, const Processor *member) {
    if (!member || !id.mach || member->family != id.mach || processor_is_generic(member))
        return id;
    TargetId final = target_id_of_processor(member);
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++)
        if (id.modes[mode] != SETTING_UNSUPPORTED)
            final.modes[mode] = id.modes[mode];
    return final;
}

static void report_processors(Task *task, const Merge *merge, const InputFile *file, TargetId id) {
    report_clash(task, "mach", file, target_id_text(task, (TargetId){id.mach}),
                 merge->processor_from, target_id_text(task, (TargetId){merge->id.mach}));
    const Processor *a = processor_by_mach(id.mach), *b = processor_by_mach(merge->id.mach);
    if (!merge->processor_from)
        diag_note(task, "--mcpu can only narrow generic code to a member of its family");
    else if (a && b && (a->family == b->mach || b->family == a->mach))
        diag_note(task, "link with --mcpu=%s to finalise the generic code for that processor",
                  (processor_is_generic(a) ? b : a)->name);
    else
        diag_note(task, "build both with the same -mcpu");
}

static const char *mode_label(Task *task, TargetMode mode, Setting setting) {
    const char *name = target_mode_name(mode);
    if (setting == SETTING_OFF || setting == SETTING_ON)
        return text_printf(task, "%s%c", name, setting == SETTING_ON ? '+' : '-');
    return text_printf(task, "%s %s", name, target_setting_name(setting));
}

// "Any" gives way to every other setting.
static void merge_modes(Task *task, Merge *merge, const InputFile *file, TargetId id) {
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++) {
        Setting ours = merge->id.modes[mode], theirs = id.modes[mode];
        if (theirs == ours || theirs == SETTING_ANY)
            continue;
        if (ours == SETTING_ANY) {
            merge->id.modes[mode] = theirs;
            merge->mode_from[mode] = file;
            continue;
        }
        report_clash(task, target_mode_name(mode), file, mode_label(task, mode, theirs),
                     merge->mode_from[mode], mode_label(task, mode, ours));
        diag_note(task, "build both with the same setting, or one with none");
    }
}

// Before code object version 4, e_flags cannot tell "any" from "on", so the inputs must agree
// exactly.
static void check_old_flags(Task *task, const Merge *merge, const InputFile *file) {
    const InputFile *first = merge->first;
    TargetId ours = finalise(target_id_of(first->target), merge->member);
    TargetId theirs = finalise(target_id_of(file->target), merge->member);
    bool is_same = file->target.flags == first->target.flags ||
                   (ours.mach && memcmp(ours.modes, theirs.modes, sizeof ours.modes) == 0);
    if (!is_same)
        report_clash(
            task, "e_flags", file,
            text_printf(task, "%s (%#x)", target_id_text(task, theirs), file->target.flags), first,
            text_printf(task, "%s (%#x)", target_id_text(task, ours), first->target.flags));
}

static void merge_file(Task *task, Merge *merge, const InputFile *file) {
    if (!check_abi(task, merge->first, file))
        return;
    TargetId id = finalise(target_id_of(file->target), merge->member);
    if (id.mach != merge->id.mach) {
        report_processors(task, merge, file, id);
    } else if (id.generic_version != merge->id.generic_version) {
        report_clash(task, "generic version", file,
                     text_printf(task, "version %u", id.generic_version), merge->first,
                     text_printf(task, "version %u", merge->id.generic_version));
    } else if (file == merge->first || target_has_settings(file->target)) {
        merge_modes(task, merge, file, id);
    } else {
        check_old_flags(task, merge, file);
    }
}

static TargetId parse_mcpu(Task *task, const char *text) {
    TargetId id;
    const char *problem = target_id_parse(task, str_of(text), &id);
    if (problem)
        diag_fail(task, MSG_BAD_TARGET_ID, "--mcpu=%s: %s", text, problem);
    return id;
}

static Merge start_merge(Task *task, const Config *config, const InputFile *first) {
    if (target_code_object_version(first->target) > NEWEST_CODE_OBJECT)
        diag_fail(task, MSG_UNKNOWN_ABI_VERSION, "%s: unknown %s; the newest known is %d",
                  file_label(task, first), version_label(task, first->target), NEWEST_CODE_OBJECT);
    Merge merge = {first, target_id_of(first->target), first, {first, first}};
    if (!config->mcpu)
        return merge;
    TargetId wanted = parse_mcpu(task, config->mcpu);
    if (wanted.generic_version) // --mcpu cannot name a generic version, so the inputs' stands.
        wanted.generic_version = merge.id.generic_version;
    return (Merge){first, wanted, .member = processor_by_mach(wanted.mach)};
}

static const InputFile *first_elf_input(const Link *link) {
    VEC_EACH (file, link->objects)
        if (file_has_target(*file))
            return *file;
    return link->shared_objects.count ? link->shared_objects.items[0] : NULL;
}

static bool same_target(Target a, Target b) {
    return a.flags == b.flags && a.os_abi == b.os_abi && a.abi_version == b.abi_version;
}

void merge_targets(Task *task, Link *link) {
    const char *mcpu = link->config->mcpu;
    const InputFile *first = first_elf_input(link);
    if (!first) {
        if (mcpu)
            link->target =
                target_make(ELFOSABI_AMDGPU_HSA, NEWEST_CODE_OBJECT, parse_mcpu(task, mcpu));
        return;
    }
    Merge merge = start_merge(task, link->config, first);
    merge_file(task, &merge, first);
    VEC_EACH (file, link->objects)
        if (file_has_target(*file) && !same_target((*file)->target, first->target))
            merge_file(task, &merge, *file);

    link->target = first->target;
    if (mcpu || target_has_settings(first->target))
        link->target.flags =
            target_make(first->target.os_abi, target_code_object_version(first->target), merge.id)
                .flags;

    // A shared object must be able to run beside the output, but does not narrow it.
    VEC_EACH (file, link->shared_objects) {
        Merge trial = merge;
        trial.member = processor_by_mach(merge.id.mach);
        if (!same_target((*file)->target, first->target))
            merge_file(task, &trial, *file);
    }
}
