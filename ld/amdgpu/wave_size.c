// Warns of a function that both wave32 and wave64 kernels call.
//
// A function is compiled for one wave size. No record states it, but each kernel's descriptor
// states the kernel's own, so such a function is wrong for one of its callers.
#include "amdgpu/call_graph.h"

// By function: the first kernel of each size that calls it.
typedef struct {
    const Kernel *by_size[2];
} Callers;

static bool is_wave64(const Gpu *gpu, const Kernel *kernel) {
    return descriptor_wave_size(kernel_descriptor(kernel), gpu->processor) == 64;
}

static bool has_both_sizes(const Gpu *gpu) {
    bool has_size[2] = {0};
    VEC_EACH (kernel, gpu->kernels)
        if (kernel_source(kernel) == SOURCE_RECORD)
            has_size[is_wave64(gpu, kernel)] = true;
    return has_size[0] && has_size[1];
}

static void report(Task *task, const Link *link, const Function *function, const Callers *callers) {
    diag_warn(task, MSG_WAVE_SIZE_MISMATCH, "%s: '%s' is called by both wave32 and wave64 kernels",
              call_graph_file_label(task, function), call_graph_label(task, link, function));
    for (size_t i = 0; i < COUNT(callers->by_size); i++)
        diag_note(task, "%s: kernel '%s' is wave%d", file_label(task, callers->by_size[i]->file),
                  kernel_label(task, link, callers->by_size[i]), 32 << i);
    diag_note(
        task,
        "compiled code suits only one size; build all of them with -mwavefrontsize64, or none");
}

// Follows direct calls only: an indirect one need not reach every function of its type. It stops at
// a clash, since all that the function calls would clash too.
static void visit_callees(Task *task, const Link *link, const Kernel *kernel, Callers *callers,
                          IndexVec *todo) {
    const CallGraph *graph = link->gpu->graph;
    bool size = is_wave64(link->gpu, kernel);
    VEC_PUSH(task, *todo, kernel->function->id);
    while (todo->count) {
        uint32_t id = todo->items[--todo->count];
        const Function *function = graph->functions.items[id];
        if (function->source != SOURCE_RECORD || callers[id].by_size[size])
            continue;
        callers[id].by_size[size] = kernel;
        if (callers[id].by_size[!size])
            report(task, link, function, &callers[id]);
        else
            GRAPH_EACH_TARGET (callee, &graph->callees, id)
                VEC_PUSH(task, *todo, *callee);
    }
}

void check_wave_sizes(Task *task, Link *link) {
    const Gpu *gpu = link->gpu;
    if (!gpu->graph || !gpu->processor || !has_both_sizes(gpu))
        return;
    Callers *callers = NEW_ARRAY(task, Callers, gpu->graph->functions.count);
    IndexVec todo = {0};
    VEC_EACH (kernel, gpu->kernels)
        if (kernel_source(kernel) == SOURCE_RECORD)
            visit_callees(task, link, kernel, callers, &todo);
}
