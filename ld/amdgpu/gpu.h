// The kernels of a link, and the other state that the passes of this folder share.
#pragma once

#include "amdgpu/passes.h"
#include "target/descriptor.h"

// The numbers that a kernel's metadata states.
typedef enum {
    FIGURE_VGPRS, // With the AGPRs, where the two share a register file.
    FIGURE_AGPRS,
    FIGURE_SGPRS,
    FIGURE_LDS,
    FIGURE_STACK,
    FIGURE_DYNAMIC_STACK,
    FIGURE_WORKGROUP_SIZE,
    FIGURE_COUNT,
} Figure;

// A global descriptor that won resolution.
typedef struct {
    InputFile *file;
    uint32_t index; // Of the descriptor's symbol.
    Symbol *global;
    Section *section;
    uint64_t offset;
    Section *code; // Null unless the entry point is in a section.
    uint64_t code_offset;
    const char *descriptor; // Its bytes, patched or not.

    struct Function *function; // Null unless it is live and there is a call graph.
    uint32_t barrier_count;
    bool is_listed; // The output's metadata has an entry for it.
    // What the call graph asks for; after merge_metadata, if it is listed, what its entry says.
    uint64_t figures[FIGURE_COUNT];
} Kernel;

// An object's .amdgpu.info and .amdgpu.strtab.
typedef struct {
    Section *records;
    const Section *strings; // May be null.
} InfoSections;

typedef struct Gpu {
    const Processor *processor; // Null if it is unknown.

    // From survey_gpu_inputs. Every list is in input order.
    VEC(Kernel) kernels;
    SectionVec notes;
    VEC(InfoSections) infos;
    SymbolVec predicates;          // Those that some input leaves undefined; there may be repeats.
    SymbolVec sectionless_objects; // Undefined or absolute, with the type OBJECT.
    bool has_lds;

    Synthetic *note;
    const Section *metadata_section; // Holds the output's metadata; null if there is none.
    Symbol *lds_end;                 // Null unless the linker defines it.
    uint64_t loose_lds_size;         // What code without resource records needs.
    struct CallGraph *graph;
    bool has_metadata; // In the inputs, even if a script discards it.
} Gpu;

#define PREDICATE_PROCESSOR "__amdgpu_processor_is_"
#define PREDICATE_FEATURE "__amdgpu_has_"

static inline bool name_is_predicate(const char *name) {
    return text_after(name, PREDICATE_PROCESSOR) || text_after(name, PREDICATE_FEATURE);
}

// Null if the symbol is no descriptor.
Kernel *gpu_kernel_of(const Gpu *gpu, const Symbol *descriptor);

// The descriptor's name without its suffix, and the same for a message.
Str kernel_name(const Kernel *kernel);
const char *kernel_label(Task *task, const Link *link, const Kernel *kernel);

static inline bool kernel_is_live(const Kernel *kernel) {
    return section_is_live(kernel->section);
}

static inline const char *kernel_descriptor(const Kernel *kernel) {
    return kernel->descriptor;
}
