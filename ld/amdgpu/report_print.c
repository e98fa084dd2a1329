// Prints kernels' figures as a table for people and as JSON for programs.
#include "amdgpu/report.h"

#include <inttypes.h>

enum { DRAIN_SIZE = 256 << 10, CELL_SIZE = 48 };

static void add(Printer *printer, const char *text) {
    buffer_add_text(printer->task, &printer->text, text);
}

static void add_printable(Printer *printer, const char *text) {
    buffer_add_printable(printer->task, &printer->text, str_of(text));
}

void printer_end_line(Printer *printer) {
    VEC_PUSH(printer->task, printer->text, '\n');
    if (printer->drain && printer->text.count >= DRAIN_SIZE)
        printer->drain(printer);
}

// Writes the digits so that they end at `end`, and returns their start. A large library has
// millions of figures, for which printf takes longer than all the rest.
static char *digits_before(char *end, uint64_t number) {
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

void printer_add_number(Printer *printer, uint64_t number) {
    char room[CELL_SIZE], *end = room + sizeof room;
    const char *start = digits_before(end, number);
    buffer_add(printer->task, &printer->text, start, (size_t)(end - start));
}

void printer_add_count(Printer *printer, uint64_t count, const char *noun) {
    buffer_printf(printer->task, &printer->text, "%" PRIu64 " %s%s", count, noun,
                  count == 1 ? "" : "s");
}

// The table

typedef enum {
    CELL_VGPRS,
    CELL_AGPRS,
    CELL_SGPRS,
    CELL_LDS,
    CELL_STACK,
    CELL_SPILLS,
    CELL_CODE,
    CELL_WAVES,
    CELL_LIMIT, // From here on they are words, which are set flush left.
    CELL_PROVED,
    CELL_COUNT,
} Cell;

static const char *const titles[CELL_COUNT] = {"VGPRs",  "AGPRs", "SGPRs", "LDS",        "Stack",
                                               "Spills", "Code",  "Waves", "Limited by", "Proved"};

static Str cell_text(const KernelFigures *kernel, Cell cell, char room[CELL_SIZE]) {
    const uint64_t numbers[CELL_LIMIT] = {
        kernel->vgprs, kernel->agprs,       kernel->sgprs,     kernel->lds,
        kernel->stack, kernel->vgpr_spills, kernel->code_size, kernel->waves_per_simd,
    };
    if (cell == CELL_LIMIT)
        return str_of(kernel->limited_by);
    if (cell == CELL_PROVED)
        return kernel->proved == AMDGPU_LD_PROVED ? STR("yes") : STR("no");
    if (cell == CELL_WAVES && !figures_know_processor(kernel))
        return STR("?");
    char *end = room + CELL_SIZE, *start = end;
    if (cell == CELL_STACK && kernel->dynamic_stack)
        *--start = '+';
    if (cell == CELL_SPILLS && (kernel->vgpr_spills || kernel->sgpr_spills)) {
        start = digits_before(start, kernel->sgpr_spills);
        *--start = '/';
    }
    start = digits_before(start, numbers[cell]);
    return (Str){start, (size_t)(end - start)};
}

static void add_cell(Printer *printer, Cell cell, Str text, size_t width) {
    Buffer *line = &printer->text;
    VEC_RESERVE(printer->task, *line, width + 2);
    char *at = memset(line->items + line->count, ' ', width + 2);
    memcpy(at + (cell < CELL_LIMIT ? width - text.size : 0), text.data, text.size);
    line->count += width + 2;
}

static void start_remark(Printer *printer, size_t indent) {
    buffer_printf(printer->task, &printer->text, "%*s", (int)indent, "");
}

// What the figures alone do not explain goes under the kernel's name.
static void add_remarks(Printer *printer, const KernelFigures *kernel, size_t indent) {
    enum { LARGEST_VGPR_GRANULE = 16 };
    const struct {
        const char *figure, *setter;
    } setters[] = {
        {"VGPRs", kernel->vgprs_set_by}, {"AGPRs", kernel->agprs_set_by},
        {"SGPRs", kernel->sgprs_set_by}, {"LDS", kernel->lds_set_by},
        {"stack", kernel->stack_set_by},
    };
    // Equal labels are one pointer, so each function gets one line.
    for (size_t i = 0, done = 0; i < COUNT(setters); i++) {
        if (!setters[i].setter || setters[i].setter == kernel->label || done >> i & 1)
            continue;
        start_remark(printer, indent);
        for (size_t j = i; j < COUNT(setters); j++) {
            if (setters[j].setter == setters[i].setter) {
                add(printer, j == i ? "" : ", ");
                add(printer, setters[j].figure);
                done |= (size_t)1 << j;
            }
        }
        add(printer, " set by ");
        add_printable(printer, setters[i].setter);
        printer_end_line(printer);
    }
    if (text_equal(kernel->limited_by, "vgprs") &&
        kernel->allocated_vgprs > align_up(kernel->vgprs, LARGEST_VGPR_GRANULE)) {
        start_remark(printer, indent);
        add(printer, "the descriptor asks for ");
        printer_add_count(printer, kernel->allocated_vgprs, "VGPR");
        printer_end_line(printer);
    }
    if (kernel->not_proved_because) {
        start_remark(printer, indent);
        add(printer, "not proved: ");
        add_printable(printer, kernel->not_proved_because);
        printer_end_line(printer);
    }
}

// The name comes last, so that the numbers line up however long it is.
void report_print_table(Printer *printer, const KernelFigures *const *kernels, size_t count) {
    if (!count)
        return;
    Cell cells = kernels[0]->proved == AMDGPU_LD_PROOF_UNKNOWN ? CELL_PROVED : CELL_COUNT;
    char room[CELL_SIZE];
    size_t widths[CELL_COUNT], indent = 2;
    for (Cell cell = 0; cell < cells; cell++) {
        widths[cell] = strlen(titles[cell]);
        for (size_t i = 0; i < count; i++)
            widths[cell] = max_u64(widths[cell], cell_text(kernels[i], cell, room).size);
        add_cell(printer, cell, str_of(titles[cell]), widths[cell]);
        indent += widths[cell] + 2;
    }
    add(printer, "Kernel");
    printer_end_line(printer);
    for (size_t i = 0; i < count; i++) {
        for (Cell cell = 0; cell < cells; cell++)
            add_cell(printer, cell, cell_text(kernels[i], cell, room), widths[cell]);
        add_printable(printer, kernels[i]->label);
        printer_end_line(printer);
        add_remarks(printer, kernels[i], indent);
    }
}

void report_print_summary(Printer *printer, const char *target, const KernelFigures *const *kernels,
                          size_t count, size_t object_count) {
    struct {
        const char *words;
        size_t count;
    } kinds[] = {{"limited by VGPRs"}, {"limited by SGPRs"}, {"limited by LDS"},
                 {"with a stack"},     {"with spills"},      {"not proved"}};
    for (size_t i = 0; i < count; i++) {
        const KernelFigures *kernel = kernels[i];
        const bool is_of_kind[COUNT(kinds)] = {
            text_equal(kernel->limited_by, "vgprs"),    text_equal(kernel->limited_by, "sgprs"),
            text_equal(kernel->limited_by, "lds"),      kernel->stack || kernel->dynamic_stack,
            kernel->vgpr_spills || kernel->sgpr_spills, kernel->proved == AMDGPU_LD_NOT_PROVED,
        };
        for (size_t kind = 0; kind < COUNT(kinds); kind++)
            kinds[kind].count += is_of_kind[kind];
    }
    add_printable(printer, target);
    add(printer, ": ");
    printer_add_count(printer, count, "kernel");
    if (object_count > 1)
        buffer_printf(printer->task, &printer->text, " in %zu code objects", object_count);
    const char *separator = "; ";
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        if (kinds[kind].count) {
            buffer_printf(printer->task, &printer->text, "%s%zu %s", separator, kinds[kind].count,
                          kinds[kind].words);
            separator = ", ";
        }
    }
    printer_end_line(printer);
}

// JSON

static void add_json_text(Printer *printer, const char *text) {
    if (text)
        buffer_add_json(printer->task, &printer->text, str_of(text));
    else
        add(printer, "null");
}

void printer_add_column(Printer *printer, const Column *column, const KernelFigures *kernel) {
    static const char *const truths[] = {[AMDGPU_LD_NOT_PROVED] = "false",
                                         [AMDGPU_LD_PROVED] = "true",
                                         [AMDGPU_LD_PROOF_UNKNOWN] = "null"};
    if (column->type == COLUMN_TEXT)
        add_json_text(printer, column_text(column, kernel));
    else if (column->type == COLUMN_FLAG || column->type == COLUMN_PROOF)
        add(printer, truths[column_number(column, kernel)]);
    else if (column->type == COLUMN_BY_PROCESSOR && !figures_know_processor(kernel))
        add(printer, "null");
    else
        printer_add_number(printer, column_number(column, kernel));
}

static void add_arguments(Printer *printer, const KernelFigures *kernel) {
    add(printer, ", \"arguments\": [");
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const amdgpu_ld_argument *argument = kernel->arguments[i];
        add(printer, i ? ", {\"name\": " : "{\"name\": ");
        add_json_text(printer, argument->name);
        add(printer, ", \"kind\": ");
        add_json_text(printer, argument->kind);
        add(printer, ", \"type_name\": ");
        add_json_text(printer, argument->type_name);
        add(printer, ", \"address_space\": ");
        add_json_text(printer, argument->address_space);
        add(printer, ", \"offset\": ");
        printer_add_number(printer, argument->offset);
        add(printer, ", \"size\": ");
        printer_add_number(printer, argument->size);
        add(printer, "}");
    }
    add(printer, "]");
}

// Each kernel has a line of its own, so that two reports can be compared with diff.
static void add_target_and_kernels(Printer *printer, const ObjectFigures *object,
                                   bool with_arguments) {
    add(printer, ", \"target\": ");
    add_json_text(printer, object->target);
    add(printer, ", \"kernels\": [");
    for (size_t i = 0; i < object->kernel_count; i++) {
        add(printer, i ? "," : "");
        printer_end_line(printer);
        for (size_t c = 0; c < COLUMN_COUNT; c++) {
            add(printer, c ? ", \"" : "  {\"");
            add(printer, report_columns[c].key);
            add(printer, "\": ");
            printer_add_column(printer, &report_columns[c], object->kernels[i]);
        }
        if (with_arguments)
            add_arguments(printer, object->kernels[i]);
        add(printer, "}");
    }
    add(printer, "\n]}");
}

void report_print_object(Printer *printer, const ObjectFigures *object) {
    add(printer, "{\"version\": 1");
    add_target_and_kernels(printer, object, false);
    printer_end_line(printer);
}

void report_print_objects(Printer *printer, const ObjectFiguresVec *objects, bool with_arguments) {
    add(printer, "{\"version\": 1, \"code_objects\": [");
    VEC_EACH (object, *objects) {
        add(printer, object == objects->items ? "" : ",");
        printer_end_line(printer);
        add(printer, "{\"file\": ");
        add_json_text(printer, (*object)->file);
        add_target_and_kernels(printer, *object, with_arguments);
    }
    add(printer, "\n]}");
    printer_end_line(printer);
}
