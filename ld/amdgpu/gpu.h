// The kernels of a link, and the other state that the passes of this folder share.
#pragma once

#include "amdgpu/message_pack.h"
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
    FIGURE_VGPR_SPILLS, // These are only for reports.
    FIGURE_SGPR_SPILLS,
    FIGURE_KERNARG_SIZE,
    FIGURE_COUNT,
} Figure;

// Why a kernel's registers and stack are not proved.
typedef enum {
    DOUBT_NONE,
    DOUBT_LATE,             // A script chooses a callee only after layout.
    DOUBT_NOT_DECODED,      // Because of --budgets=keep, GCC's convention or the processor.
    DOUBT_UNREADABLE,       // Part of a function could not be decoded.
    DOUBT_WAVE_SIZE,        // A callee is compiled for the other wave size.
    DOUBT_FOREIGN_LDS,      // A callee looks up its LDS in a table for another unit's kernels.
    DOUBT_FRAME,            // A callee's code does not show the size of its frame.
    DOUBT_UNDEFINED,        // A callee is not in the output.
    DOUBT_NO_STACK_POINTER, // A callee needs a stack, and the kernel does not set up LLVM's.
    DOUBT_TOO_DEEP,         // Calls through pointers might need more stack than there is.
    DOUBT_UNBOUNDED,        // Recursion or alloca, before code object version 5.
    DOUBT_COUNT,
} Doubt;

// A global descriptor that won resolution.
typedef struct {
    InputFile *file;
    uint32_t index; // Of the descriptor's symbol.
    Symbol *global; // Null in a finished code object.
    Section *section;
    uint64_t offset;
    Section *code; // Null unless the entry point is in a section.
    uint64_t code_offset;
    uint32_t late_entry; // The entry point's symbol, if a script sets it only after layout; else 0.
    const char *descriptor; // Its bytes, patched or not.

    Cursor entry; // Its map in the metadata, as the input has it. The section is null for none.
    // What the entry says, and from set_budgets on what the output's will say.
    uint64_t figures[FIGURE_COUNT];
    uint32_t lds_end, barrier_count; // What it needs for the variables that the linker placed.

    // Its compiler may not have seen all that it calls.
    bool is_guessed;
    // The input's descriptor has a dynamic stack, which is how clang marks a guess.
    bool was_dynamic;
    bool is_by_gcc;                 // Only set if its object refers to code in another.
    bool is_edited;                 // Its descriptor or its figures may differ from the input's.
    bool is_recounted;              // Its registers and stack come from the call graph.
    uint8_t doubt;                  // The gravest Doubt.
    const struct Function *doubted; // The function that is the cause of that doubt.
    struct Function *function;      // Null unless the kernel is live and there is a call graph.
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
    SectionVec notes, stack_sizes;
    VEC(InfoSections) infos;
    SymbolVec predicates;          // Those that some input leaves undefined; there may be repeats.
    SymbolVec sectionless_objects; // Undefined or absolute, with the type OBJECT.
    bool has_lds;

    Synthetic *note;
    const Section *metadata_section; // Holds the output's metadata; null if there is none.
    Symbol *lds_end;                 // Null unless the linker defines it.
    struct Metadata *metadata;
    bool has_metadata; // In the inputs, even if a script discards it.
    struct CallGraph *graph;
    struct CodeObject *finished; // Null in a real link; see code_object.h.
} Gpu;

#define STACK_SIZES ".stack_sizes"

#define PREDICATE_PROCESSOR "__amdgpu_processor_is_"
#define PREDICATE_FEATURE "__amdgpu_has_"

static inline bool name_is_predicate(const char *name) {
    return text_after(name, PREDICATE_PROCESSOR) || text_after(name, PREDICATE_FEATURE);
}

// Whether the file's own symbol is a descriptor that lies in loaded bytes.
bool symbol_is_whole_descriptor(const InputFile *file, uint32_t index);
// The kernel of such a symbol, with nothing known of it yet.
Kernel kernel_at(Task *task, InputFile *file, uint32_t index, Symbol *global);

// Null if the symbol is no descriptor.
Kernel *gpu_kernel_of(const Gpu *gpu, const Symbol *descriptor);

// The descriptor's name without its suffix, and the same for a message.
Str kernel_name(const Kernel *kernel);
const char *kernel_label(Task *task, const Link *link, const Kernel *kernel);

static inline bool kernel_is_live(const Kernel *kernel) {
    return section_is_live(kernel->section);
}

// Whether the output's metadata has an entry for it.
static inline bool kernel_is_listed(const Kernel *kernel) {
    return kernel->entry.section;
}

// Whether its metadata counts spills, as LLVM's does and that of hand-written kernels does not.
bool kernel_is_compiled(const Kernel *kernel);

static inline const char *kernel_descriptor(const Kernel *kernel) {
    return kernel->descriptor;
}
