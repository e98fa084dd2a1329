// Writes what each kernel needs, with all its callees, into its descriptor and its figures, and
// refuses a kernel that is over the processor's limits.
//
// A kernel with a record has only its own needs in its descriptor, so it is always worked out. A
// decoded kernel already has the compiler's figures. They stand if the compiler saw every callee;
// otherwise registers may rise, and a guessed stack gives way to a proved one.
#include "amdgpu/budgets.h"

#include "amdgpu/call_chain.h"
#include "amdgpu/doubts.h"

#include <inttypes.h>

enum {
    DEFAULT_DYNAMIC_STACK =
        1024, // HIP and LLVM offload give this much, or the fixed size if larger.
};

typedef struct {
    const Link *link;
    Doubts *doubts;
    StrMap copies; // By section: its bytes, once they are editable.
} Budgeting;

static const Totals *totals_of(const Link *link, const Kernel *kernel) {
    return call_graph_totals(link->gpu->graph, kernel->function);
}

static uint64_t first_agpr(const char *descriptor) {
    return ((uint64_t)descriptor_get(descriptor, KD_ACCUM_OFFSET) + 1) * ACCUM_GRANULE;
}

// How many registers of a kind the code may name, or how many bytes of stack it may use.
static uint64_t granted(const Link *link, const Kernel *kernel, Need need) {
    const Processor *processor = link->gpu->processor;
    const char *descriptor = kernel_descriptor(kernel);
    if (need == NEED_STACK)
        return max_u64(descriptor_get(descriptor, KD_STACK_SIZE),
                       descriptor_get(descriptor, KD_DYNAMIC_STACK) * DEFAULT_DYNAMIC_STACK);
    if (need == NEED_SGPRS) {
        if (!descriptor_has(processor, KD_SGPR_BLOCKS))
            return UINT64_MAX;
        uint64_t all = ((uint64_t)descriptor_get(descriptor, KD_SGPR_BLOCKS) + 1) * SGPR_GRANULE;
        return all - processor_extra_sgprs(processor, false, false, false);
    }
    uint64_t all = descriptor_vgprs(descriptor, processor);
    if (!descriptor_has(processor, KD_ACCUM_OFFSET))
        return all;
    uint64_t vgprs = min_u64(all, first_agpr(descriptor));
    return need == NEED_VGPRS ? vgprs : all - vgprs;
}

Shortfall kernel_shortfall(const Link *link, const Kernel *kernel, Need from) {
    const Totals *totals = totals_of(link, kernel);
    for (Need need = from; need < NEED_COUNT; need++) {
        const Peak *peak = &totals->peaks[need];
        uint64_t needed = peak->value;
        if (need > NEED_SGPRS && (need != NEED_STACK || !kernel->function->sets_up_stack))
            continue;
        // Nothing says how far round a cycle a kernel goes, but each frame by itself is certain.
        if (need == NEED_STACK && needed && totals->flags & USES_DYNAMIC_STACK)
            needed = link->gpu->graph->functions.items[peak->setter]->needs[need];
        if (needed > kernel->function->needs[need] && needed > granted(link, kernel, need))
            return (Shortfall){need, needed, granted(link, kernel, need)};
    }
    return (Shortfall){NEED_COUNT};
}

static Need larger_of(const Peak *peaks, Need need, Need other) {
    return peaks[other].value > peaks[need].value ? other : need;
}

// The need that decides a figure: the registers that code names, or the guess for indexed ones.
static Need deciding_need(const Peak *peaks, Need need) {
    return need == NEED_VGPRS   ? larger_of(peaks, need, NEED_INDEXED_VGPRS)
           : need == NEED_SGPRS ? larger_of(peaks, need, NEED_INDEXED_SGPRS)
                                : need;
}

static uint64_t peak_value(const Totals *totals, Need need) {
    return totals->peaks[deciding_need(totals->peaks, need)].value;
}

static uint64_t total_sgprs(const Link *link, const Kernel *kernel, const Totals *totals) {
    return peak_value(totals, NEED_SGPRS) +
           processor_extra_sgprs(link->gpu->processor, totals->flags & USES_VCC,
                                 totals->flags & USES_FLAT_SCRATCH,
                                 target_may_use_xnack(kernel->file->target));
}

const Function *kernel_setter(const Link *link, const Kernel *kernel, Need need) {
    if (!kernel->function || !link->gpu->graph->totals ||
        (!kernel->is_recounted && need != NEED_LARGEST_VARIABLE))
        return kernel->function;
    const Totals *totals = totals_of(link, kernel);
    const uint64_t *figures = kernel->figures;
    uint64_t value = peak_value(totals, need), figure = 0;
    if (kernel_source(kernel) == SOURCE_CODE && need == NEED_VGPRS) {
        figure = figures[FIGURE_VGPRS];
        value = processor_total_vgprs(link->gpu->processor, value, figures[FIGURE_AGPRS]);
    } else if (kernel_source(kernel) == SOURCE_CODE && need == NEED_SGPRS) {
        figure = figures[FIGURE_SGPRS];
        value = total_sgprs(link, kernel, totals);
    } else if (kernel_source(kernel) == SOURCE_CODE && need != NEED_LARGEST_VARIABLE) {
        figure = figures[need == NEED_AGPRS ? FIGURE_AGPRS : FIGURE_STACK];
    }
    const Peak *peak = &totals->peaks[deciding_need(totals->peaks, need)];
    return peak->value && value >= figure ? link->gpu->graph->functions.items[peak->setter]
                                          : kernel->function;
}

// Returns whether it fits.
static bool check_limit(Task *task, const Link *link, const Kernel *kernel, Need need,
                        const char *unit, uint64_t value, uint64_t limit) {
    if (value <= limit)
        return true;
    diag_error(task, need == NEED_STACK ? MSG_STACK_OVERFLOW : MSG_REGISTER_OVERFLOW,
               "kernel '%s' needs %" PRIu64 " %s, but %s has %" PRIu64,
               kernel_label(task, link, kernel), value, unit, link->gpu->processor->name, limit);
    note_chain_to_peak(task, link, kernel->function, need);
    return false;
}

static bool check_registers(Task *task, const Link *link, const Kernel *kernel) {
    const Processor *processor = link->gpu->processor;
    const Totals *totals = totals_of(link, kernel);
    const Peak *peaks = totals->peaks;
    uint64_t most_vgprs = processor_nameable_vgprs(processor);
    // On the oldest processors the extra SGPRs come out of those that code can name.
    bool counts_extras =
        processor_generation(processor) < GFX8 || processor_has(processor, TRAIT_FIXED_SGPRS);
    uint64_t sgprs = counts_extras ? total_sgprs(link, kernel, totals) : peaks[NEED_SGPRS].value;
    return check_limit(task, link, kernel, NEED_VGPRS, "VGPRs", peaks[NEED_VGPRS].value,
                       most_vgprs) &&
           check_limit(task, link, kernel, NEED_AGPRS, "AGPRs", peaks[NEED_AGPRS].value,
                       processor_has(processor, TRAIT_AGPRS) ? most_vgprs : 0) &&
           check_limit(task, link, kernel, NEED_SGPRS, "SGPRs", sgprs,
                       processor->design->max_sgprs);
}

// Each section is copied once, however many descriptors it holds.
static char *editable_descriptor(Task *task, Budgeting *budgeting, Kernel *kernel) {
    void **slot = strmap_slot(task, &budgeting->copies,
                              (Str){(const char *)&kernel->section, sizeof kernel->section});
    if (!*slot)
        *slot = section_edit(task, kernel->section);
    kernel->is_edited = true;
    kernel->descriptor = (char *)*slot + kernel->offset;
    return (char *)*slot + kernel->offset;
}

static void raise_field(char *descriptor, const Processor *processor, DescriptorField field,
                        uint64_t value) {
    if (descriptor_has(processor, field) && value > descriptor_get(descriptor, field))
        descriptor_set(descriptor, field, value);
}

static uint64_t raise_figure(Kernel *kernel, Figure figure, uint64_t value) {
    return kernel->figures[figure] = max_u64(kernel->figures[figure], value);
}

// Registers only rise: a compiler may have padded them on purpose, to limit occupancy.
static void set_registers(const Link *link, Kernel *kernel, char *descriptor) {
    const Processor *processor = link->gpu->processor;
    const Totals *totals = totals_of(link, kernel);
    uint64_t vgprs = peak_value(totals, NEED_VGPRS);
    uint64_t agprs = raise_figure(kernel, FIGURE_AGPRS, peak_value(totals, NEED_AGPRS));
    uint64_t allocated = vgprs;
    if (descriptor_has(processor, KD_ACCUM_OFFSET)) {
        raise_field(descriptor, processor, KD_ACCUM_OFFSET,
                    (max_u64(vgprs, 1) - 1) / ACCUM_GRANULE);
        allocated = first_agpr(descriptor);
    }
    raise_figure(kernel, FIGURE_VGPRS,
                 processor_total_vgprs(processor, agprs ? allocated : vgprs, agprs));
    raise_field(descriptor, processor, KD_VGPR_BLOCKS,
                processor_vgpr_blocks(processor, descriptor_wave_size(descriptor, processor),
                                      processor_total_vgprs(processor, allocated, agprs)));
    uint64_t sgprs = total_sgprs(link, kernel, totals);
    raise_figure(kernel, FIGURE_SGPRS, sgprs);
    raise_field(descriptor, processor, KD_SGPR_BLOCKS, processor_sgpr_blocks(processor, sgprs));
}

// Clang marks a guessed stack as dynamic, even before version 5. A
// stack that was asked for by hand is a decision.
static bool has_guessed_stack(const Kernel *kernel) {
    return kernel_source(kernel) == SOURCE_CODE && kernel->was_dynamic &&
           kernel_is_compiled(kernel);
}

// A pointer may come from another code object, as when one HIP file calls a virtual function of an
// object that another made. Such programs work today by the dynamic stack, so it stays.
static void drop_guess(Kernel *kernel, const Totals *totals, char *descriptor) {
    if (!has_guessed_stack(kernel) || !kernel_is_proved(kernel) ||
        totals->flags & (USES_DYNAMIC_STACK | CALLS_ANY_POINTER))
        return;
    descriptor_set(descriptor, KD_DYNAMIC_STACK, false);
    kernel->figures[FIGURE_DYNAMIC_STACK] = false;
    // An unknown frame that raised no doubt is one that the compiler saw, and put in its figure.
    if (!(totals->flags & HAS_UNKNOWN_FRAME)) {
        descriptor_set(descriptor, KD_STACK_SIZE, 0);
        kernel->figures[FIGURE_STACK] = 0;
    }
}

static void set_stack(Task *task, Budgeting *budgeting, Kernel *kernel, char *descriptor) {
    const Link *link = budgeting->link;
    const Processor *processor = link->gpu->processor;
    const Totals *totals = totals_of(link, kernel);
    uint64_t size = totals->peaks[NEED_STACK].value;
    uint64_t limit = processor->design->max_scratch / descriptor_wave_size(descriptor, processor);
    bool is_decoded = kernel_source(kernel) == SOURCE_CODE;
    if (is_decoded && !kernel->function->sets_up_stack) {
        if (size)
            doubts_add_for_stack(task, budgeting->doubts, kernel, DOUBT_NO_STACK_POINTER);
        return;
    }
    if (is_decoded && size > limit &&
        chain_to_peak_may_be_false(link->gpu->graph, kernel->function, NEED_STACK)) {
        doubts_add_for_stack(task, budgeting->doubts, kernel, DOUBT_TOO_DEEP);
        return;
    }
    if (!check_limit(task, link, kernel, NEED_STACK, "bytes of stack per lane", size, limit))
        return;

    bool is_dynamic = totals->flags & USES_DYNAMIC_STACK;
    drop_guess(kernel, totals, descriptor);
    raise_field(descriptor, processor, KD_STACK_SIZE, size);
    raise_figure(kernel, FIGURE_STACK, descriptor_get(descriptor, KD_STACK_SIZE));
    // Scratch is never disabled, since the kernel's prologue reads the SGPR that it provides.
    raise_field(descriptor, processor, KD_ENABLE_SCRATCH, size || is_dynamic);
    raise_field(descriptor, processor, KD_SCRATCH_WAVE_OFFSET, size || is_dynamic);
    if (is_dynamic && target_code_object_version(link->target) >= 5) {
        descriptor_set(descriptor, KD_DYNAMIC_STACK, true);
        kernel->figures[FIGURE_DYNAMIC_STACK] = true;
    }
}

// The compiler put the dynamic LDS of a kernel without a record right after its own variables, and
// wrote that address into the code. From code object version 5 the metadata shows such a kernel.
static void check_dynamic_lds(Task *task, const Link *link, const Kernel *kernel) {
    if (kernel_source(kernel) == SOURCE_RECORD || !kernel_is_listed(kernel) ||
        !str_find(cursor_rest(&kernel->entry), STR("hidden_dynamic_lds_size")))
        return;
    diag_warn(task, MSG_UNSIZED_LDS,
              "%s: kernel '%s' has dynamic LDS where the variables of its callees are placed",
              file_label(task, kernel->file), kernel_label(task, link, kernel));
    diag_note(task, "compile it with -mllvm -amdgpu-enable-object-linking too");
}

static void set_lds(Task *task, Budgeting *budgeting, Kernel *kernel) {
    const Link *link = budgeting->link;
    uint32_t size = descriptor_get(kernel_descriptor(kernel), KD_LDS_SIZE);
    bool has_record = kernel_source(kernel) == SOURCE_RECORD;
    if (!has_record && kernel->lds_end <= size && !kernel->barrier_count)
        return;
    if (!has_record && (link->config->budgets == BUDGETS_KEEP || !link->gpu->processor)) {
        if (kernel->lds_end <= size)
            return;
        diag_warn(task, MSG_UNSIZED_LDS,
                  "%s: kernel '%s' asks ROCr for %u bytes of LDS, but uses variables that the "
                  "linker laid out in %u",
                  file_label(task, kernel->file), kernel_label(task, link, kernel), size,
                  kernel->lds_end);
        diag_note(task,
                  "raise its .amdhsa_group_segment_fixed_size, or link without --budgets=keep");
        return;
    }
    if (kernel->lds_end > size)
        check_dynamic_lds(task, link, kernel);
    char *descriptor = editable_descriptor(task, budgeting, kernel);
    raise_field(descriptor, link->gpu->processor, KD_LDS_SIZE, kernel->lds_end);
    raise_field(descriptor, link->gpu->processor, KD_NAMED_BARRIER_BLOCKS,
                align_up(kernel->barrier_count, BARRIER_GRANULE) / BARRIER_GRANULE);
    raise_figure(kernel, FIGURE_LDS, descriptor_get(descriptor, KD_LDS_SIZE));
}

static void set_budget(Task *task, Budgeting *budgeting, Kernel *kernel) {
    const Link *link = budgeting->link;
    NeedSource source = kernel_source(kernel);
    if (source == SOURCE_RECORD && !link->gpu->processor)
        diag_fail(task, MSG_UNKNOWN_PROCESSOR,
                  "%s: cannot work out the needs of kernel '%s' for %s, which is newer than this "
                  "linker",
                  file_label(task, kernel->file), kernel_label(task, link, kernel),
                  target_id_text(task, target_id_of(link->target)));
    set_lds(task, budgeting, kernel);
    if (source != SOURCE_RECORD && !kernel->is_guessed)
        return;
    if (source == SOURCE_RELOCATIONS) {
        doubts_add_undecoded(task, budgeting->doubts, kernel);
        return;
    }
    // A shortfall shows that the compiler did not see a callee after all, as when -r joined objects
    // that name no source files.
    bool may_have_unseen = totals_of(link, kernel)->flags & (CALLS_UNSEEN | IS_UNREADABLE);
    if (source == SOURCE_CODE && !may_have_unseen &&
        kernel_shortfall(link, kernel, 0).need == NEED_COUNT)
        return;
    if (!doubts_examine(task, budgeting->doubts, kernel) || !check_registers(task, link, kernel))
        return;
    char *descriptor = editable_descriptor(task, budgeting, kernel);
    kernel->is_recounted = true;
    set_registers(link, kernel, descriptor);
    set_stack(task, budgeting, kernel, descriptor);
}

void set_budgets(Task *task, Link *link) {
    if (!link->gpu->graph)
        return;
    Budgeting budgeting = {link, doubts_new(task, link)};
    VEC_EACH (kernel, link->gpu->kernels)
        if (kernel->function)
            set_budget(task, &budgeting, kernel);
    doubts_report(task, budgeting.doubts);
}
