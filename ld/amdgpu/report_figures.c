// Gathers what the descriptor, the metadata and the call graph say of each kernel.
#include "amdgpu/report.h"

#include "amdgpu/budgets.h"
#include "amdgpu/occupancy.h"
#include "base/demangle.h"

#define COLUMN(field, ...) {#field, offsetof(KernelFigures, field), __VA_ARGS__}

const Column report_columns[COLUMN_COUNT] = {
    COLUMN(name, COLUMN_TEXT),
    COLUMN(label, COLUMN_TEXT),
    COLUMN(file, COLUMN_TEXT),
    COLUMN(vgprs, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(agprs, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(sgprs, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(lds, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(stack, COLUMN_NUMBER, MUST_NOT_RISE),
    COLUMN(dynamic_stack, COLUMN_FLAG, MUST_NOT_RISE),
    COLUMN(code_size, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(wave_size, COLUMN_BY_PROCESSOR, MAY_CHANGE),
    COLUMN(waves_per_simd, COLUMN_BY_PROCESSOR, MUST_NOT_FALL),
    COLUMN(limited_by, COLUMN_TEXT),
    COLUMN(set_by, COLUMN_TEXT),
    {"verified", 0, COLUMN_PROOF}, // The older name of "proved".
    COLUMN(unknown_callee, COLUMN_TEXT),
    COLUMN(vgpr_spills, COLUMN_NUMBER, MUST_NOT_RISE),
    COLUMN(sgpr_spills, COLUMN_NUMBER, MUST_NOT_RISE),
    COLUMN(allocated_vgprs, COLUMN_BY_PROCESSOR),
    COLUMN(allocated_sgprs, COLUMN_BY_PROCESSOR),
    COLUMN(kernarg_size, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(max_workgroup_size, COLUMN_NUMBER, MAY_CHANGE),
    COLUMN(proved, COLUMN_PROOF),
    COLUMN(not_proved_because, COLUMN_TEXT),
    COLUMN(vgprs_set_by, COLUMN_TEXT),
    COLUMN(agprs_set_by, COLUMN_TEXT),
    COLUMN(sgprs_set_by, COLUMN_TEXT),
    COLUMN(lds_set_by, COLUMN_TEXT),
    COLUMN(stack_set_by, COLUMN_TEXT),
};

const Column *column_by_key(Str key) {
    for (const Column *column = report_columns; column < report_columns + COLUMN_COUNT; column++)
        if (key.size && column->key[0] == key.data[0] && str_equal(key, str_of(column->key)))
            return column;
    return NULL;
}

typedef struct {
    const char *text;
    const char *label; // Null until it is asked for.
} KnownText;

static KnownText *keep_text(const Describing *how, Str text) {
    KnownText *known = strmap_get(how->known_texts, text);
    if (!known) {
        known = NEW(how->keeper, KnownText);
        known->text = arena_copy(how->keeper, text);
        *strmap_slot(how->keeper, how->known_texts, (Str){known->text, text.size}) = known;
    }
    return known;
}

static const char *keep(const Describing *how, const char *text) {
    return text ? keep_text(how, str_of(text))->text : NULL;
}

static void name_kernel(Task *task, const Describing *how, const Kernel *kernel,
                        KernelFigures *figures) {
    KnownText *known = keep_text(how, kernel_name(kernel));
    if (!known->label) {
        const char *label = how->no_demangle ? known->text : demangle(task, known->text);
        known->label = label == known->text ? label : arena_copy(how->keeper, str_of(label));
    }
    figures->name = known->text;
    figures->label = known->label;
}

// The link does not depend on a kernel's arguments, so a value of the wrong type is passed over.
static amdgpu_ld_argument *read_argument(Task *task, const Describing *how, Cursor *cursor) {
    amdgpu_ld_argument *argument = NEW(how->keeper, amdgpu_ld_argument);
    for (uint32_t left = cursor_map(task, cursor); left; left--) {
        Str key = cursor_key(task, cursor);
        uint64_t *number = str_equal(key, STR(".offset")) ? &argument->offset
                           : str_equal(key, STR(".size")) ? &argument->size
                                                          : NULL;
        const char **text = str_equal(key, STR(".name"))            ? &argument->name
                            : str_equal(key, STR(".value_kind"))    ? &argument->kind
                            : str_equal(key, STR(".type_name"))     ? &argument->type_name
                            : str_equal(key, STR(".address_space")) ? &argument->address_space
                                                                    : NULL;
        if (number && cursor_is(task, *cursor, PACKED_UNSIGNED))
            *number = cursor_number(task, cursor);
        else if (text && cursor_is(task, *cursor, PACKED_STRING))
            *text = keep_text(how, cursor_string(task, cursor))->text;
        else
            cursor_value(task, cursor);
    }
    return argument;
}

static void read_arguments(Task *task, const Describing *how, Cursor entry,
                           KernelFigures *figures) {
    VEC(const amdgpu_ld_argument *) arguments = {0};
    for (uint32_t keys = cursor_map(task, &entry); keys; keys--) {
        if (!str_equal(cursor_key(task, &entry), STR(".args")) ||
            !cursor_is(task, entry, PACKED_ARRAY)) {
            cursor_value(task, &entry);
            continue;
        }
        for (uint32_t left = cursor_array(task, &entry); left; left--) {
            if (cursor_is(task, entry, PACKED_MAP))
                VEC_PUSH(how->keeper, arguments, read_argument(task, how, &entry));
            else
                cursor_value(task, &entry);
        }
    }
    figures->arguments = arguments.items;
    figures->argument_count = arguments.count;
}

static void find_setters(Task *task, const Link *link, const Describing *how, const Kernel *kernel,
                         KernelFigures *figures) {
    const struct {
        Need need;
        const char **label;
    } setters[] = {
        {NEED_VGPRS, &figures->vgprs_set_by}, {NEED_AGPRS, &figures->agprs_set_by},
        {NEED_SGPRS, &figures->sgprs_set_by}, {NEED_LARGEST_VARIABLE, &figures->lds_set_by},
        {NEED_STACK, &figures->stack_set_by},
    };
    for (size_t i = 0; i < COUNT(setters); i++) {
        const Function *setter = kernel_setter(link, kernel, setters[i].need);
        *setters[i].label = setter && setter != kernel->function
                                ? keep(how, call_graph_label(task, link, setter))
                                : figures->label;
    }
    figures->proved = kernel_is_proved(kernel) ? AMDGPU_LD_PROVED : AMDGPU_LD_NOT_PROVED;
    if (!kernel_is_proved(kernel)) {
        figures->unknown_callee = keep(how, call_graph_label(task, link, kernel->doubted));
        figures->not_proved_because = keep(how, kernel_doubt_text(task, link, kernel));
    }
}

static void find_occupancy(const Link *link, const Kernel *kernel, KernelFigures *figures) {
    static const char *const limit_names[LIMIT_COUNT] = {"hardware", "vgprs", "sgprs", "lds"};
    Occupancy occupancy = occupancy_of(link, kernel);
    figures->allocated_vgprs = occupancy.vgprs;
    figures->allocated_sgprs = occupancy.sgprs;
    figures->wave_size = occupancy.wave_size;
    figures->waves_per_simd = occupancy.waves_by[occupancy.limit];
    figures->limited_by = limit_names[occupancy.limit];
    if (!kernel_is_listed(kernel) && !kernel->is_recounted) {
        figures->vgprs = occupancy.vgprs;
        figures->sgprs = descriptor_has(link->gpu->processor, KD_SGPR_BLOCKS) ? occupancy.sgprs : 0;
    }
    // Where the two kinds share one file, `vgprs` is their sum, and otherwise the larger of them.
    bool by_agprs = processor_has(link->gpu->processor, TRAIT_UNIFIED_VGPRS)
                        ? 2 * figures->agprs > figures->vgprs
                        : figures->agprs && figures->agprs >= figures->vgprs;
    const char *const setters[LIMIT_COUNT] = {
        [LIMIT_VGPRS] = by_agprs ? figures->agprs_set_by : figures->vgprs_set_by,
        [LIMIT_SGPRS] = figures->sgprs_set_by,
        [LIMIT_LDS] = figures->lds_set_by,
    };
    figures->set_by = setters[occupancy.limit];
    if (link->gpu->finished && occupancy.limit != LIMIT_HARDWARE)
        figures->set_by = figures->label;
}

static KernelFigures *describe_kernel(Task *task, const Link *link, const Describing *how,
                                      const char *file, const Kernel *kernel) {
    KernelFigures *figures = RAW_ARRAY(how->keeper, KernelFigures, 1);
    const uint64_t *stated = kernel->figures;
    *figures = (KernelFigures){
        .file = link->gpu->finished ? file : keep(how, file_label(task, kernel->file)),
        .vgprs = stated[FIGURE_VGPRS],
        .agprs = stated[FIGURE_AGPRS],
        .sgprs = stated[FIGURE_SGPRS],
        .lds = descriptor_get(kernel->descriptor, KD_LDS_SIZE),
        .stack = descriptor_get(kernel->descriptor, KD_STACK_SIZE),
        .dynamic_stack = descriptor_get(kernel->descriptor, KD_DYNAMIC_STACK),
        .vgpr_spills = stated[FIGURE_VGPR_SPILLS],
        .sgpr_spills = stated[FIGURE_SGPR_SPILLS],
        .code_size = kernel_code_size(kernel),
        .kernarg_size = kernel_is_listed(kernel)
                            ? stated[FIGURE_KERNARG_SIZE]
                            : descriptor_get(kernel->descriptor, KD_KERNARG_SIZE),
        .max_workgroup_size = stated[FIGURE_WORKGROUP_SIZE],
        .limited_by = "unknown",
        .proved = AMDGPU_LD_PROOF_UNKNOWN,
    };
    name_kernel(task, how, kernel, figures);
    if (!link->gpu->finished)
        find_setters(task, link, how, kernel, figures);
    if (link->gpu->processor)
        find_occupancy(link, kernel, figures);
    if (how->with_arguments && kernel_is_listed(kernel))
        read_arguments(task, how, kernel->entry, figures);
    return figures;
}

ObjectFigures *report_describe(Task *task, const Link *link, const char *file,
                               const Describing *how) {
    const KernelFigures **kernels =
        RAW_ARRAY(how->keeper, const KernelFigures *, link->gpu->kernels.count);
    ObjectFigures *object = NEW(how->keeper, ObjectFigures);
    *object = (ObjectFigures){file, keep(how, target_id_text(task, target_id_of(link->target))),
                              .kernels = kernels};
    VEC_EACH (kernel, link->gpu->kernels)
        if (kernel_is_live(kernel))
            kernels[object->kernel_count++] = describe_kernel(task, link, how, file, kernel);
    return object;
}

static const KernelFigures *copy_kernel(const Describing *how, const KernelFigures *kernel) {
    KernelFigures *copy = RAW_ARRAY(how->keeper, KernelFigures, 1);
    *copy = *kernel;
    for (const Column *column = report_columns; column < report_columns + COLUMN_COUNT; column++)
        if (column->type == COLUMN_TEXT)
            *(const char **)((char *)copy + column->offset) =
                keep(how, column_text(column, kernel));
    const amdgpu_ld_argument **arguments =
        RAW_ARRAY(how->keeper, const amdgpu_ld_argument *, kernel->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const amdgpu_ld_argument *from = kernel->arguments[i];
        amdgpu_ld_argument *to = RAW_ARRAY(how->keeper, amdgpu_ld_argument, 1);
        *to = (amdgpu_ld_argument){
            keep(how, from->name),          keep(how, from->kind), keep(how, from->type_name),
            keep(how, from->address_space), from->offset,          from->size};
        arguments[i] = to;
    }
    copy->arguments = arguments;
    return copy;
}

const ObjectFigures *report_copy(Task *task, const ObjectFigures *object) {
    Describing how = {task, .known_texts = &(StrMap){0}};
    const KernelFigures **kernels = RAW_ARRAY(task, const KernelFigures *, object->kernel_count);
    for (size_t i = 0; i < object->kernel_count; i++)
        kernels[i] = copy_kernel(&how, object->kernels[i]);
    ObjectFigures *copy = NEW(task, ObjectFigures);
    *copy = (ObjectFigures){keep(&how, object->file), keep(&how, object->target),
                            object->kernel_count, kernels};
    return copy;
}
