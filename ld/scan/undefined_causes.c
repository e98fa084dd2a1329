// Guesses why a symbol is undefined, from its name and from what the link holds.
//
// A cause is given only if its remedy could work in this link.
#include "scan/undefined_causes.h"

#include "symbols/reserved.h"

static const char device_library[] =
    "ROCm's device library defines it; compile without -nogpulib, or give clang its folder with "
    "--rocm-device-lib-path";

// The names that tell their cause by how they start.
static const struct {
    const char *prefix, *cause;
    bool may_be_in_other_unit;
} known_names[] = {
    {"_ZTV",
     "the vtable is emitted with the class's key function, which is its first virtual "
     "function that is not inline; define that in device code",
     true},
    {"__ocml_", device_library},
    {"__ockl_", device_library},
    {"__oclc_", device_library},
    {"__cxa_pure_virtual", "device code has no C++ runtime; define it, as a function that traps"},
};

// clang gives each HIP unit one symbol of this kind, whose name is unique.
static size_t count_hip_units(const Link *link) {
    size_t count = 0;
    VEC_EACH (file, link->objects)
        for (uint32_t i = 1; (*file)->elf_symbols && i < (*file)->symbol_count; i++)
            count += (*file)->elf_symbols[i].st_shndx != SHN_UNDEF &&
                     text_after(file_symbol_name(*file, i), "__hip_cuid_");
    return count;
}

// Without -fgpu-rdc each unit is linked alone. With several units, it has been given already.
static bool note_hip_unit(Task *task, Causes *causes) {
    if (!causes->has_hip_units)
        causes->hip_units = count_hip_units(causes->link);
    causes->has_hip_units = true;
    if (causes->hip_units != 1)
        return false;
    diag_note(task, "this link has only one HIP source file; to use a __device__ function or "
                    "variable of another, compile and link both with -fgpu-rdc");
    return true;
}

static void index_sections(Task *task, Causes *causes) {
    VEC_EACH (range, causes->link->section_ranges) {
        RANGE_EACH_SECTION (section, range) {
            if (!section_name_is_identifier(section->name))
                continue;
            void **slot = strmap_slot(task, &causes->sections, str_of(section->name));
            if (!*slot || section_state(*slot) == SECTION_DISCARDED)
                *slot = section;
        }
    }
    causes->has_sections = true;
}

static void note_section_bounds(Task *task, Causes *causes, const char *name) {
    if (!causes->has_sections)
        index_sections(task, causes);
    const Section *section = strmap_get(&causes->sections, str_of(name));
    if (!section)
        diag_note(task, "it marks an end of the section '%s', which no input has", name);
    else if (section_state(section) == SECTION_UNREACHED)
        diag_note(task,
                  "--gc-sections removed %s, since nothing else refers to it; link with "
                  "-z nostart-stop-gc, or KEEP it in a script",
                  section_label(task, section));
    else if (section_state(section) == SECTION_DISCARDED)
        diag_note(task, "it marks an end of %s, which is discarded", section_label(task, section));
    else
        diag_note(task,
                  "it marks an end of an output section '%s', but the script puts %s elsewhere",
                  name, section_label(task, section));
}

// Without amdhsa in the triple, code takes its stack from symbols that a graphics driver patches.
static bool note_triple(Task *task, const Symbol *symbol, const InputFile *user) {
    if (!text_after(symbol->name, "SCRATCH_RSRC_DWORD") ||
        user->target.os_abi == ELFOSABI_AMDGPU_HSA)
        return false;
    diag_note(task,
              "%s was compiled for a triple without amdhsa, where a graphics driver supplies the "
              "stack; for HIP or ROCr, compile with --target=amdgcn-amd-amdhsa",
              file_label(task, user));
    return true;
}

bool causes_note(Task *task, Causes *causes, const Symbol *symbol, const InputFile *user,
                 const NearMiss *miss) {
    const char *bounded = reserved_bounded_section(symbol->name);
    if (bounded) {
        note_section_bounds(task, causes, bounded);
        return true;
    }
    if (note_triple(task, symbol, user))
        return true;
    for (size_t i = 0; i < COUNT(known_names); i++) {
        if (text_after(symbol->name, known_names[i].prefix)) {
            diag_note(task, "%s", known_names[i].cause);
            if (known_names[i].may_be_in_other_unit)
                note_hip_unit(task, causes);
            return true;
        }
    }
    // In one HIP unit a similar name proves little: the function may still be in another.
    bool is_near = near_miss_note(task, causes->link, miss);
    return note_hip_unit(task, causes) || is_near;
}
