// Carries registers and stack from callees up to the kernels, checks them against the hardware, and
// writes them into the descriptors. Each function is visited once, callees first.
#include "amdgpu/call_graph.h"
#include "amdgpu/info.h"

#include <inttypes.h>

enum { SHOWN_CALLS = 10, MAX_NAMED_VGPRS = 256, ACCUM_GRANULE = 4, BARRIER_GRANULE = 4 };

static void raise_peak(Peak *peak, Peak other) {
    if (other.value > peak->value)
        *peak = other;
}

static void add_callee(CallGraph *graph, uint32_t component, uint32_t callee, Peak *deepest) {
    Totals *totals = &graph->totals[component];
    if (graph->cycles.of[callee] == component) {
        totals->flags |= USES_DYNAMIC_STACK; // Recursion.
        return;
    }
    const Totals *below = &graph->totals[graph->cycles.of[callee]];
    totals->flags |= below->flags;
    for (Need need = 0; need < NEED_COUNT; need++)
        raise_peak(need == NEED_STACK ? deepest : &totals->peaks[need],
                   (Peak){below->peaks[need].value, below->peaks[need].setter, callee + 1});
}

// A cycle counts once round, with the frames of all its functions.
static void total_component(CallGraph *graph, uint32_t component) {
    Totals *totals = &graph->totals[component];
    uint64_t frames = 0;
    GRAPH_EACH_TARGET (member, &graph->cycles.members, component) {
        const Function *function = graph->functions.items[*member];
        totals->flags |= function->flags;
        frames += function->needs[NEED_STACK];
        for (Need need = 0; need < NEED_COUNT; need++)
            raise_peak(&totals->peaks[need], (Peak){function->needs[need], *member});
    }
    Peak deepest = {0}, *stack = &totals->peaks[NEED_STACK];
    GRAPH_EACH_TARGET (member, &graph->cycles.members, component)
        GRAPH_EACH_TARGET (callee, &graph->callees, *member)
            add_callee(graph, component, *callee, &deepest);
    if (deepest.value && graph->functions.items[deepest.setter]->needs[NEED_STACK] > stack->value)
        stack->setter = deepest.setter;
    stack->value = frames + deepest.value;
    stack->via = deepest.via;
}

static const char *file_of(Task *task, const Function *function) {
    return function->place.section ? file_label(task, function->place.section->file) : "no object";
}

static void add_step(Task *task, const Link *link, Buffer *text, const Function *function,
                     Need need) {
    buffer_printf(task, text, "%s%s", text->count ? " -> " : "",
                  call_graph_label(task, link, function));
    if (need == NEED_STACK && function->kind == NODE_CODE)
        buffer_printf(task, text, " (%u)", function->needs[NEED_STACK]);
}

// The calls that lead from a kernel to what sets its need. A cycle shows as the call into it.
static const char *chain_text(Task *task, const Link *link, const Kernel *kernel, Need need) {
    const CallGraph *graph = link->gpu->graph;
    const Function *function = kernel->function;
    const Function *setter =
        graph->functions.items[call_graph_totals(graph, function)->peaks[need].setter];
    Buffer text = {0};
    bool is_setter_shown = false;
    for (size_t shown = 0; function && shown < SHOWN_CALLS; shown++) {
        add_step(task, link, &text, function, need);
        is_setter_shown |= function == setter;
        uint32_t via = call_graph_totals(graph, function)->peaks[need].via;
        function = via ? graph->functions.items[via - 1] : NULL;
    }
    if (function != setter && (function || !is_setter_shown))
        buffer_add_text(task, &text, " -> ...");
    if (!is_setter_shown)
        add_step(task, link, &text, setter, need);
    return buffer_text(task, &text);
}

static void note_cause(Task *task, const Link *link, const Kernel *kernel, Need need) {
    static const char *const units[NEED_COUNT] = {[NEED_VGPRS] = "VGPRs",
                                                  [NEED_AGPRS] = "AGPRs",
                                                  [NEED_SGPRS] = "SGPRs",
                                                  [NEED_STACK] = "bytes of stack"};
    const CallGraph *graph = link->gpu->graph;
    const Peak *peak = &call_graph_totals(graph, kernel->function)->peaks[need];
    if (!peak->value)
        return;
    const Function *setter = graph->functions.items[peak->setter];
    diag_note(task, "%s: '%s' uses %u %s", file_of(task, setter),
              call_graph_label(task, link, setter), setter->needs[need], units[need]);
    diag_note(task, "calls: %s", chain_text(task, link, kernel, need));
}

// Returns whether it fits.
static bool check_limit(Task *task, const Link *link, const Kernel *kernel, Need need,
                        const char *unit, uint64_t value, uint64_t limit) {
    if (value <= limit)
        return true;
    diag_error(task, need == NEED_STACK ? MSG_STACK_OVERFLOW : MSG_REGISTER_OVERFLOW,
               "kernel '%s' needs %" PRIu64 " %s, but %s has %" PRIu64,
               kernel_label(task, link, kernel), value, unit, link->gpu->processor->name, limit);
    note_cause(task, link, kernel, need);
    return false;
}

static bool check_limits(Task *task, const Link *link, const Kernel *kernel, const Peak *peaks) {
    const Processor *processor = link->gpu->processor;
    const Design *design = processor->design;
    uint64_t most_vgprs =
        processor_has(processor, TRAIT_UNIFIED_VGPRS) ? MAX_NAMED_VGPRS : design->max_vgprs;
    uint64_t most_agprs = processor_has(processor, TRAIT_AGPRS) ? MAX_NAMED_VGPRS : 0;
    // On the oldest processors the extra SGPRs come out of those that code can name.
    bool counts_extras = design->generation < GFX8 || processor_has(processor, TRAIT_FIXED_SGPRS);
    uint64_t sgprs = counts_extras ? kernel->figures[FIGURE_SGPRS] : peaks[NEED_SGPRS].value;
    uint64_t most_stack =
        design->max_scratch / descriptor_wave_size(kernel_descriptor(kernel), processor);
    return check_limit(task, link, kernel, NEED_VGPRS, "VGPRs", peaks[NEED_VGPRS].value,
                       most_vgprs) &&
           check_limit(task, link, kernel, NEED_AGPRS, "AGPRs", peaks[NEED_AGPRS].value,
                       most_agprs) &&
           check_limit(task, link, kernel, NEED_SGPRS, "SGPRs", sgprs, design->max_sgprs) &&
           check_limit(task, link, kernel, NEED_STACK, "bytes of stack per lane",
                       peaks[NEED_STACK].value, most_stack);
}

static void refuse_unrecorded(Task *task, const Link *link, const Kernel *kernel,
                              const Peak *peak) {
    const Function *callee = link->gpu->graph->functions.items[peak->setter];
    bool is_external = callee->kind == NODE_EXTERNAL;
    const Symbol *symbol =
        is_external ? symbol_table_find(&link->symbols, str_of(callee->name)) : NULL;
    bool is_late = symbol && symbol_is_late(symbol);
    diag_error(task, MSG_MISSING_RECORD, "kernel '%s' reaches '%s', %s, so its needs are unknown",
               kernel_label(task, link, kernel), call_graph_label(task, link, callee),
               is_late       ? "whose address is known only after layout"
               : is_external ? "which no object defines"
                             : "which has no resource record");
    diag_note(task, "calls: %s", chain_text(task, link, kernel, NEED_UNKNOWN));
    if (is_late)
        diag_note(task, "assign it a function's name, chosen without addresses or section sizes");
    else if (is_external)
        diag_note(task,
                  "add the object that defines it; loaders do not bind calls between code objects");
    else
        diag_note(
            task,
            "compile %s with -mllvm -amdgpu-enable-object-linking, or add an .amdgpu_info block",
            file_of(task, callee));
}

static void raise_field(char *descriptor, const Processor *processor, DescriptorField field,
                        uint64_t value) {
    if (descriptor_has(processor, field) && value > descriptor_get(descriptor, field))
        descriptor_set(descriptor, field, value);
}

// Fields only grow: a compiler may have padded them on purpose, to limit occupancy.
static void patch_descriptor(char *descriptor, const Processor *processor, Kernel *kernel,
                             const Totals *totals) {
    uint64_t *figures = kernel->figures;
    uint64_t vgprs = totals->peaks[NEED_VGPRS].value, total_vgprs = figures[FIGURE_VGPRS];
    if (descriptor_has(processor, KD_ACCUM_OFFSET)) {
        raise_field(descriptor, processor, KD_ACCUM_OFFSET,
                    (max_u64(vgprs, 1) - 1) / ACCUM_GRANULE);
        uint64_t first_agpr =
            ((uint64_t)descriptor_get(descriptor, KD_ACCUM_OFFSET) + 1) * ACCUM_GRANULE;
        total_vgprs = processor_total_vgprs(processor, first_agpr, figures[FIGURE_AGPRS]);
    }
    unsigned wave_size = descriptor_wave_size(descriptor, processor);
    bool uses_scratch = figures[FIGURE_STACK] || totals->flags & USES_DYNAMIC_STACK;
    raise_field(descriptor, processor, KD_VGPR_BLOCKS,
                processor_vgpr_blocks(processor, wave_size, total_vgprs));
    raise_field(descriptor, processor, KD_SGPR_BLOCKS,
                processor_sgpr_blocks(processor, figures[FIGURE_SGPRS]));
    raise_field(descriptor, processor, KD_LDS_SIZE, figures[FIGURE_LDS]);
    raise_field(descriptor, processor, KD_STACK_SIZE, figures[FIGURE_STACK]);
    raise_field(descriptor, processor, KD_ENABLE_SCRATCH, uses_scratch);
    raise_field(descriptor, processor, KD_SCRATCH_WAVE_OFFSET, uses_scratch);
    raise_field(descriptor, processor, KD_DYNAMIC_STACK, figures[FIGURE_DYNAMIC_STACK]);
    raise_field(descriptor, processor, KD_NAMED_BARRIER_BLOCKS,
                align_up(kernel->barrier_count, BARRIER_GRANULE) / BARRIER_GRANULE);
    figures[FIGURE_LDS] = descriptor_get(descriptor, KD_LDS_SIZE);
    figures[FIGURE_STACK] = descriptor_get(descriptor, KD_STACK_SIZE);
}

static void work_out_figures(Task *task, const Link *link, Kernel *kernel, const Totals *totals) {
    const Processor *processor = link->gpu->processor;
    const Peak *peaks = totals->peaks;
    unsigned extra_sgprs = processor_extra_sgprs(processor, totals->flags & USES_VCC,
                                                 totals->flags & USES_FLAT_SCRATCH,
                                                 target_may_use_xnack(kernel->file->target));
    kernel->figures[FIGURE_VGPRS] =
        processor_total_vgprs(processor, peaks[NEED_VGPRS].value, peaks[NEED_AGPRS].value);
    kernel->figures[FIGURE_AGPRS] = peaks[NEED_AGPRS].value;
    kernel->figures[FIGURE_SGPRS] = peaks[NEED_SGPRS].value + extra_sgprs;
    kernel->figures[FIGURE_STACK] = peaks[NEED_STACK].value;
    if (!(totals->flags & USES_DYNAMIC_STACK))
        return;
    if (target_code_object_version(link->target) >= 5) {
        kernel->figures[FIGURE_DYNAMIC_STACK] = true;
        return;
    }
    diag_warn(task, MSG_UNBOUNDED_STACK,
              "kernel '%s' reaches recursion or a variable-size alloca, but gets a fixed stack of "
              "%" PRIu64 " bytes",
              kernel_label(task, link, kernel), peaks[NEED_STACK].value);
    diag_note(task, "only from code object version 5 can it ask the runtime for more; build with "
                    "-mcode-object-version=5");
}

// Each section is copied once, however many descriptors it holds.
static char *editable_descriptor(Task *task, StrMap *copies, Kernel *kernel) {
    void **slot =
        strmap_slot(task, copies, (Str){(const char *)&kernel->section, sizeof kernel->section});
    if (!*slot)
        *slot = section_edit(task, kernel->section);
    kernel->descriptor = (char *)*slot + kernel->offset;
    return (char *)*slot + kernel->offset;
}

static void finish_kernel(Task *task, const Link *link, StrMap *copies, Kernel *kernel) {
    const Gpu *gpu = link->gpu;
    const Totals *totals = call_graph_totals(gpu->graph, kernel->function);
    if (!gpu->processor)
        diag_fail(
            task, MSG_UNKNOWN_PROCESSOR,
            "%s: cannot work out the needs of kernel '%s' for %s, whose registers are not known",
            file_label(task, kernel->file), kernel_label(task, link, kernel),
            target_id_text(task, target_id_of(link->target)));
    if (totals->peaks[NEED_UNKNOWN].value) {
        refuse_unrecorded(task, link, kernel, &totals->peaks[NEED_UNKNOWN]);
        return;
    }
    work_out_figures(task, link, kernel, totals);
    if (check_limits(task, link, kernel, totals->peaks))
        patch_descriptor(editable_descriptor(task, copies, kernel), gpu->processor, kernel, totals);
}

void propagate_resources(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph)
        return;
    uint32_t count = graph->cycles.members.node_count;
    graph->totals = NEW_ARRAY(task, Totals, count);
    for (uint32_t component = 0; component < count; component++)
        total_component(graph, component);

    StrMap copies = {0};
    VEC_EACH (kernel, link->gpu->kernels)
        if (kernel_has_record(kernel))
            finish_kernel(task, link, &copies, kernel);
}
