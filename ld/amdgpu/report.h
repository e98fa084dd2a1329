// Each kernel's figures, and the printers of them. The linker, amdgpu-inspect and the library's
// callers all see one description, which is the public struct.
#pragma once

#include "amdgpu-ld/kernels.h"
#include "amdgpu/gpu.h"

typedef amdgpu_ld_kernel KernelFigures;
typedef amdgpu_ld_code_object ObjectFigures;

typedef struct {
    Task *keeper; // Its arena takes the result, which borrows nothing from the link.
    bool with_arguments, no_demangle;
    // Texts that are in the keeper's arena already. A library has the same kernels for each target,
    // so with this each name is stored and demangled once.
    StrMap *known_texts;
} Describing;

// Describes the live kernels, in the order of the inputs. `file` must outlive the result.
ObjectFigures *report_describe(Task *task, const Link *link, const char *file,
                               const Describing *how);

// A copy that borrows nothing, for when the original's arena is about to be emptied.
const ObjectFigures *report_copy(Task *task, const ObjectFigures *object);

// Columns

typedef enum {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_BY_PROCESSOR, // A number that is not known if the processor is not.
    COLUMN_FLAG,
    COLUMN_PROOF,
} ColumnType;

// How a baseline treats a change.
typedef enum { NOT_COMPARED, MAY_CHANGE, MUST_NOT_RISE, MUST_NOT_FALL } Comparison;

typedef struct {
    const char *key;
    size_t offset; // In KernelFigures.
    ColumnType type;
    Comparison comparison;
} Column;

enum { COLUMN_COUNT = 29 };

// In the order of the JSON.
extern const Column report_columns[COLUMN_COUNT];

// Null if there is none.
const Column *column_by_key(Str key);

static inline const char *column_text(const Column *column, const KernelFigures *kernel) {
    return *(const char *const *)((const char *)kernel + column->offset);
}

static inline uint64_t column_number(const Column *column, const KernelFigures *kernel) {
    return column->type == COLUMN_PROOF ? kernel->proved
                                        : load64((const char *)kernel + column->offset);
}

static inline bool figures_know_processor(const KernelFigures *kernel) {
    return kernel->allocated_vgprs;
}

// Printing

typedef struct Printer {
    Task *task;
    Buffer text;
    // If set, it is called between lines once the text is long, and empties it.
    void (*drain)(struct Printer *printer);
    void *user;
} Printer;

void printer_end_line(Printer *printer);
void printer_add_number(Printer *printer, uint64_t number);
// "1 kernel" or "2 kernels".
void printer_add_count(Printer *printer, uint64_t count, const char *noun);
// As a JSON value.
void printer_add_column(Printer *printer, const Column *column, const KernelFigures *kernel);

// Of one target's kernels, which may come from many code objects: one line, and the table.
void report_print_summary(Printer *printer, const char *target, const KernelFigures *const *kernels,
                          size_t count, size_t object_count);
void report_print_table(Printer *printer, const KernelFigures *const *kernels, size_t count);
// The form of --kernel-report, and that of amdgpu-inspect --json.
void report_print_object(Printer *printer, const ObjectFigures *object);
void report_print_objects(Printer *printer, const ObjectFiguresVec *objects, bool with_arguments);

// For Graphviz. `object` describes the link.
Buffer report_draw_call_graph(Task *task, const Link *link, const ObjectFigures *object);

// Baselines

// The worst figures of the kernels that have one name and one target.
typedef struct {
    const char *target, *name, *label;
    uint64_t numbers[COLUMN_COUNT];
    uint32_t stated; // A bit for each column. An older report lacks some.
    bool is_matched;
} BaselineKernel;

typedef struct {
    VEC(BaselineKernel *) kernels;
    StrMap by_key;
    Buffer key;
} Baseline;

// Says whether a kernel of a baseline takes part.
typedef bool BaselineFilter(const void *arg, const BaselineKernel *kernel);

// Adds the kernels of a report in either form. Fails, naming the line, if it is neither.
void baseline_read(Task *task, Baseline *baseline, const char *path, BaselineFilter *takes,
                   const void *arg);

typedef struct {
    size_t compared, worse;
    const BaselineKernel *first_worse;
    bool has_kernels; // On either side.
} BaselineResult;

// Prints what changed, but of the kernels that are gone only `most_gone`. `name` stands for the
// baseline.
BaselineResult baseline_compare(Printer *printer, const Baseline *baseline, const char *name,
                                const ObjectFiguresVec *objects, size_t most_gone);
// Reports an error if a kernel is worse, and warns if there was nothing to compare.
void baseline_judge(Task *task, const char *name, BaselineResult result);
