// What runtimes ask of an amdhsa code object, as rules over plain facts. loadable.c gathers the
// facts from a link that is about to write its output, and check.c from a finished file.
#pragma once

#include "amdgpu/gpu.h"

typedef struct {
    uint64_t address, size; // In memory.
} LoadSegment;

typedef struct {
    VEC(LoadSegment) segments; // The PT_LOADs, in the order of the program headers.
    bool is_pic;
    bool has_rel, has_relr; // Dynamic relocations in those forms.
    bool has_dynsym, has_symtab, has_static_relocations;
    size_t section_count;

    // The code at the highest address. The section is null if there is no code.
    const Section *last_code;
    uint64_t last_code_end;
    const char *last_code_output; // The name of the output section.
} ImageFacts;

typedef enum {
    EXPORTED,
    NOT_EXPORTED, // It is global, but not in .dynsym.
    MADE_LOCAL,
} Exposure;

typedef struct {
    Exposure exposure;
    const char *remedy; // Unless it is exported.
} NameFacts;

typedef struct {
    uint64_t address;
    const char *unloaded_in; // The name of its output section, if that has no bytes in memory.
} PartFacts;

typedef struct {
    NameFacts descriptor_name, entry_name;
    PartFacts descriptor, code;
    bool may_exceed_workgroup; // Its registers are not just what its compiler checked.
} KernelFacts;

// A symbol that is left to the loader, or that has no section.
typedef struct {
    const char *origin; // The file that mentions it.
    const char *name;
    uint8_t type, binding;
    bool is_absolute;
    const char *remedy; // For an undefined variable; may be null.
} SymbolFacts;

void loader_check_image(Task *task, const Link *link, const ImageFacts *image);
void loader_check_kernel(Task *task, const Link *link, const Kernel *kernel,
                         const KernelFacts *facts);
void loader_check_symbol(Task *task, const Link *link, const SymbolFacts *symbol);

static inline bool loader_minds_symbol(unsigned type, unsigned binding) {
    return type == STT_OBJECT || type == STT_FUNC || binding == STB_WEAK;
}
