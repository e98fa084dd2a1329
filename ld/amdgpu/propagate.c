// Carries registers and stack from callees up to their callers. The graph's cycles are condensed,
// and the components are numbered callees first, so each is visited once.
#include "amdgpu/call_graph.h"

// A cycle through a pointer is mostly false, and in C++ may hold every virtual function. Its stack
// stays dynamic, so the fixed part counts only this many of its frames, the largest.
enum { FRAMES_OF_FALSE_CYCLE = 16 };

typedef struct {
    CallGraph *graph;
    Graph calls_by_caller; // Its targets index CallGraph.calls.
} Propagation;

static void raise_peak(Peak *peak, Peak other) {
    if (other.value > peak->value)
        *peak = other;
}

static int compare_frames(const void *left, const void *right) {
    return compare_u64(*(const uint32_t *)right, *(const uint32_t *)left);
}

// A cycle counts once round.
static uint64_t frames_of_cycle(Task *task, const CallGraph *graph, uint32_t component) {
    const uint32_t *starts = &graph->cycles.members.starts[component];
    uint32_t *frames = arena_scratch(task, (starts[1] - starts[0]) * sizeof *frames);
    size_t count = 0;
    bool is_untyped = false;
    GRAPH_EACH_TARGET (member, &graph->cycles.members, component) {
        const Function *function = graph->functions.items[*member];
        is_untyped |= function == graph->any_pointer;
        frames[count++] = function->needs[NEED_STACK];
    }
    if (is_untyped) {
        vec_sort(frames, count, sizeof *frames, compare_frames);
        count = min_u64(count, FRAMES_OF_FALSE_CYCLE);
    }
    uint64_t sum = 0;
    while (count)
        sum += frames[--count];
    return sum;
}

// The stack that the callees of one component need.
typedef struct {
    Peak deepest;      // The most that one of them needs by itself.
    Peak deepest_call; // The most with the caller's part, which a tail call does not have.
    bool is_cycle;
} Below;

static void add_call(CallGraph *graph, Function *caller, uint32_t call, Below *below) {
    uint32_t callee = graph->calls.items[call].to;
    Totals *totals = &graph->totals[graph->cycles.of[caller->id]];
    const Totals *theirs = &graph->totals[graph->cycles.of[callee]];
    if (theirs == totals) {
        below->is_cycle = true;
        caller->flags |= caller->kind == NODE_CODE ? USES_DYNAMIC_STACK : 0;
        totals->flags |= USES_DYNAMIC_STACK;
        return;
    }
    totals->flags |= theirs->flags;
    for (Need need = 0; need < NEED_STACK; need++)
        raise_peak(&totals->peaks[need],
                   (Peak){theirs->peaks[need].value, theirs->peaks[need].setter, callee + 1});
    Peak stack = {theirs->peaks[NEED_STACK].value, theirs->peaks[NEED_STACK].setter, callee + 1};
    raise_peak(&below->deepest, stack);
    uint32_t offset = graph->sites.items[call].stack;
    if (stack.value) {
        stack.value += offset == WHOLE_FRAME ? caller->needs[NEED_STACK] : offset;
        raise_peak(&below->deepest_call, stack);
    }
}

static void total_component(Task *task, const Propagation *propagation, uint32_t component) {
    CallGraph *graph = propagation->graph;
    Totals *totals = &graph->totals[component];
    const uint32_t *starts = &graph->cycles.members.starts[component];
    totals->may_be_false = starts[1] - starts[0] > 2;
    GRAPH_EACH_TARGET (member, &graph->cycles.members, component) {
        const Function *function = graph->functions.items[*member];
        totals->flags |= function->flags;
        totals->may_be_false |= function->kind >= NODE_TYPE;
        for (Need need = 0; need < NEED_COUNT; need++)
            raise_peak(&totals->peaks[need], (Peak){function->needs[need], *member});
    }
    Below below = {0};
    GRAPH_EACH_TARGET (member, &graph->cycles.members, component)
        GRAPH_EACH_TARGET (call, &propagation->calls_by_caller, *member)
            add_call(graph, graph->functions.items[*member], *call, &below);

    Peak *stack = &totals->peaks[NEED_STACK], chain = below.deepest_call;
    if (below.is_cycle) {
        chain = below.deepest;
        chain.value += frames_of_cycle(task, graph, component);
    }
    if (chain.value <= stack->value)
        return;
    if (!chain.via || graph->functions.items[chain.setter]->needs[NEED_STACK] <= stack->value)
        chain.setter = stack->value ? stack->setter : chain.setter;
    *stack = chain;
}

void propagate_resources(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph)
        return;
    Propagation propagation = {graph,
                               graph_of_edges(task, graph->functions.count, &graph->calls, false)};
    uint32_t count = graph->cycles.members.node_count;
    graph->totals = NEW_ARRAY(task, Totals, count);
    for (uint32_t component = 0; component < count; component++)
        total_component(task, &propagation, component);
}
