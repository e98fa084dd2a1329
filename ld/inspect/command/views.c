// Filters, sorts and groups the kernels, and prints the tables of figures and of sizes.
#include "inspect/command/views.h"

#include <inttypes.h>

typedef struct {
    const KernelFigures *kernel;
    const Request *request;
    size_t position;
} SortItem;

static int compare_by(const Column *column, const KernelFigures *a, const KernelFigures *b) {
    if (column->type == COLUMN_TEXT) {
        const char *first = column_text(column, a), *second = column_text(column, b);
        return first == second ? 0 : strcmp(first ? first : "", second ? second : "");
    }
    int order = compare_u64(column_number(column, a), column_number(column, b));
    return column->comparison == MUST_NOT_FALL ? order : -order;
}

static int compare_items(const void *a_, const void *b_) {
    const SortItem *a = a_, *b = b_;
    int order = 0;
    VEC_EACH (column, a->request->sort_keys)
        if ((order = compare_by(*column, a->kernel, b->kernel)))
            break;
    if (!order)
        order = compare_u64(a->position, b->position);
    return a->request->reverse ? -order : order;
}

static void sort_kernels(Task *task, const Request *request, const KernelFigures **kernels,
                         size_t count) {
    if (!request->sort_keys.count && !request->reverse)
        return;
    SortItem *items = arena_scratch(task, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (SortItem){kernels[i], request, i};
    vec_sort(items, count, sizeof *items, compare_items);
    for (size_t i = 0; i < count; i++)
        kernels[i] = items[i].kernel;
}

ObjectFiguresVec view_objects(Task *task, const Request *request, const FindingVec *findings) {
    ObjectFiguresVec objects = {0};
    VEC_EACH (finding, *findings) {
        if (!finding->figures)
            continue;
        const ObjectFigures *all = finding->figures;
        const KernelFigures **kernels = RAW_ARRAY(task, const KernelFigures *, all->kernel_count);
        ObjectFigures *object = NEW(task, ObjectFigures);
        *object = (ObjectFigures){all->file, all->target, 0, kernels};
        for (size_t i = 0; i < all->kernel_count; i++)
            if (request_takes_kernel(request, all->kernels[i]->name, all->kernels[i]->label))
                kernels[object->kernel_count++] = all->kernels[i];
        sort_kernels(task, request, kernels, object->kernel_count);
        VEC_PUSH(task, objects, object);
    }
    return objects;
}

// gfx90a comes before gfx1030, since it has fewer digits.
static int compare_groups(const void *a_, const void *b_) {
    const char *a = ((const TargetGroup *)a_)->target, *b = ((const TargetGroup *)b_)->target;
    int order = compare_u64(strcspn(a, ":"), strcspn(b, ":"));
    return order ? order : strcmp(a, b);
}

GroupVec view_groups(Task *task, const Request *request, const FindingVec *findings) {
    VEC(TargetGroup *) made = {0};
    StrMap by_target = {0};
    VEC_EACH (finding, *findings) {
        void **slot = strmap_slot(task, &by_target, str_of(finding->target));
        if (!*slot)
            VEC_PUSH(task, made, *slot = NEW(task, TargetGroup));
        TargetGroup *group = *slot;
        group->target = finding->target;
        for (BytesKind kind = 0; kind < BYTES_KIND_COUNT; kind++)
            group->bytes[kind] += finding->bytes[kind];
        const ObjectFigures *object = finding->figures;
        group->object_count += object != NULL;
        for (size_t i = 0; object && i < object->kernel_count; i++)
            if (request_takes_kernel(request, object->kernels[i]->name, object->kernels[i]->label))
                VEC_PUSH(task, group->kernels, object->kernels[i]);
    }
    GroupVec groups = {0};
    VEC_EACH (group, made) {
        sort_kernels(task, request, (*group)->kernels.items, (*group)->kernels.count);
        VEC_PUSH(task, groups, **group);
    }
    VEC_SORT(groups, compare_groups);
    return groups;
}

void view_print_tables(Printer *printer, const Request *request, const GroupVec *groups) {
    bool is_first = true;
    VEC_EACH (group, *groups) {
        size_t count = group->kernels.count;
        if (!group->object_count)
            continue;
        if (request->table && !is_first)
            printer_end_line(printer);
        is_first = false;
        report_print_summary(printer, group->target, group->kernels.items, count,
                             group->object_count);
        if (!request->table)
            continue;
        size_t shown = request->top ? min_u64(request->top, count) : count;
        report_print_table(printer, group->kernels.items, shown);
        if (shown < count)
            buffer_printf(printer->task, &printer->text, "and %zu more\n", count - shown);
    }
}

void view_print_linkers(Printer *printer, const FindingVec *findings) {
    typedef struct {
        const char *linker;
        size_t count;
    } Tally;
    Task *task = printer->task;
    VEC(Tally *) tallies = {0};
    StrMap by_linker = {0};
    VEC_EACH (finding, *findings) {
        const char *linker = !finding->is_linked ? "not linked"
                             : finding->linker   ? finding->linker
                                                 : "a linker that left no name";
        void **slot = strmap_slot(task, &by_linker, str_of(linker));
        if (!*slot)
            VEC_PUSH(task, tallies, *slot = NEW(task, Tally));
        Tally *tally = *slot;
        *tally = (Tally){linker, tally->count + 1};
    }
    VEC_EACH (tally, tallies) {
        printer_add_count(printer, (*tally)->count, "code object");
        buffer_add_text(task, &printer->text, ": ");
        buffer_add_printable(task, &printer->text, str_of((*tally)->linker));
        printer_end_line(printer);
    }
}

static uint64_t total_of(const TargetGroup *group) {
    uint64_t total = 0;
    for (BytesKind kind = 0; kind < BYTES_KIND_COUNT; kind++)
        total += group->bytes[kind];
    return total;
}

// The columns are the kinds and then the total. One of width 0 is left out.
static void print_size_row(Printer *printer, const TargetGroup *group, const int *widths) {
    for (BytesKind kind = 0; kind <= BYTES_KIND_COUNT; kind++)
        if (widths[kind])
            buffer_printf(printer->task, &printer->text, "%*" PRIu64 "  ", widths[kind],
                          kind < BYTES_KIND_COUNT ? group->bytes[kind] : total_of(group));
    buffer_add_printable(printer->task, &printer->text, str_of(group->target));
    printer_end_line(printer);
}

void view_print_sizes(Printer *printer, const GroupVec *groups) {
    static const char *const titles[BYTES_KIND_COUNT + 1] = {
        "Code", "Data", "Metadata", "Symbols", "DWARF", "Bitcode", "Other", "Total"};
    if (!groups->count)
        return;
    Task *task = printer->task;
    TargetGroup all = {"all"};
    VEC_EACH (group, *groups)
        for (BytesKind kind = 0; kind < BYTES_KIND_COUNT; kind++)
            all.bytes[kind] += group->bytes[kind];
    int widths[COUNT(titles)] = {0};
    for (BytesKind kind = 0; kind <= BYTES_KIND_COUNT; kind++) {
        uint64_t most = kind < BYTES_KIND_COUNT ? all.bytes[kind] : total_of(&all);
        if (kind == BYTES_BITCODE && !most)
            continue;
        widths[kind] =
            (int)max_u64(strlen(titles[kind]), strlen(text_printf(task, "%" PRIu64, most)));
        buffer_printf(task, &printer->text, "%*s  ", widths[kind], titles[kind]);
    }
    buffer_add_text(task, &printer->text, "Target\n");
    VEC_EACH (group, *groups)
        print_size_row(printer, group, widths);
    if (groups->count > 1)
        print_size_row(printer, &all, widths);
}
