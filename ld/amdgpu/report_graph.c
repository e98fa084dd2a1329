// Draws the call graph in Graphviz's language.
#include "amdgpu/report.h"

#include "amdgpu/call_graph.h"

#include <inttypes.h>

// Between quotes, Graphviz reads backslashes and HTML entities.
static void add_dot_text(Task *task, Buffer *dot, const char *text) {
    Buffer printable = {0};
    buffer_add_printable(task, &printable, str_of(text));
    VEC_EACH (at, printable) {
        if (*at == '"' || *at == '\\')
            VEC_PUSH(task, *dot, '\\');
        VEC_PUSH(task, *dot, *at);
        if (*at == '&')
            buffer_add_text(task, dot, "amp;");
    }
}

// `kernel` is null for any other function.
static void add_dot_node(Task *task, const Link *link, Buffer *dot, const Function *function,
                         const KernelFigures *kernel) {
    buffer_printf(task, dot, "  n%u [label=\"", function->id);
    add_dot_text(task, dot, call_graph_label(task, link, function));
    const uint32_t *needs = function->needs;
    if (function->source != SOURCE_RELOCATIONS)
        buffer_printf(task, dot, "\\nown: %u VGPRs, %u AGPRs, %u SGPRs, %u stack",
                      needs[NEED_VGPRS], needs[NEED_AGPRS], needs[NEED_SGPRS], needs[NEED_STACK]);
    if (kernel) {
        buffer_printf(task, dot,
                      "\\ntotal: %" PRIu64 " VGPRs, %" PRIu64 " AGPRs, %" PRIu64 " SGPRs, %" PRIu64
                      "%s stack, %" PRIu64 " LDS",
                      kernel->vgprs, kernel->agprs, kernel->sgprs, kernel->stack,
                      kernel->dynamic_stack ? "+" : "", kernel->lds);
        if (figures_know_processor(kernel))
            buffer_printf(task, dot, ", %" PRIu64 " waves", kernel->waves_per_simd);
        if (kernel->proved == AMDGPU_LD_NOT_PROVED)
            buffer_add_text(task, dot, "\\nnot proved");
    }
    const char *shape = kernel ? "box" : function->kind >= NODE_TYPE ? "diamond" : "ellipse";
    bool is_unknown = function->flags & (IS_NOT_DECODED | IS_UNDEFINED | IS_LATE);
    buffer_printf(task, dot, "\", shape=%s%s];\n", shape, is_unknown ? ", style=dashed" : "");
}

// Draws what the kernels reach; without kernels, everything.
Buffer report_draw_call_graph(Task *task, const Link *link, const ObjectFigures *object) {
    const CallGraph *graph = link->gpu->graph;
    uint32_t count = graph->callees.node_count;
    const KernelFigures **kernel_of = NEW_ARRAY(task, const KernelFigures *, count);
    // One more node, after the functions, stands for a caller of every kernel.
    EdgeVec edges = {0};
    VEC_EACH (call, graph->calls)
        VEC_PUSH(task, edges, *call);
    size_t live_count = 0;
    VEC_EACH (kernel, link->gpu->kernels) {
        live_count += kernel_is_live(kernel);
        if (kernel_is_live(kernel) && kernel->function) {
            kernel_of[kernel->function->id] = object->kernels[live_count - 1];
            VEC_PUSH(task, edges, (Edge){count, kernel->function->id});
        }
    }
    Graph rooted = graph_make(task, count + 1, &edges);
    const bool *is_reached = graph_reach(task, &rooted, count);

    Buffer dot = {0};
    uint32_t *drawn_from = NEW_ARRAY(task, uint32_t, count); // 1 + the latest caller.
    buffer_add_text(task, &dot, "digraph calls {\n");
    for (uint32_t id = 0; id < count; id++) {
        if (!is_reached[id] && live_count)
            continue;
        add_dot_node(task, link, &dot, graph->functions.items[id], kernel_of[id]);
        GRAPH_EACH_TARGET (callee, &graph->callees, id) {
            if (drawn_from[*callee] != id + 1)
                buffer_printf(task, &dot, "  n%u -> n%u;\n", id, *callee);
            drawn_from[*callee] = id + 1;
        }
    }
    buffer_add_text(task, &dot, "}\n");
    return dot;
}
