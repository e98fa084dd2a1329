// Builds directed graphs as adjacency arrays, and finds what a node reaches and where the cycles
// are. The cycles come from Tarjan's algorithm, run with an explicit stack.
#include "amdgpu/graph.h"

#define UNSET UINT32_MAX

Graph graph_make(Task *task, size_t node_count, const EdgeVec *edges) {
    if (max_u64(node_count, edges->count) >= UNSET)
        task_out_of_memory(task);
    Graph graph = {(uint32_t)node_count, NEW_ARRAY(task, uint32_t, node_count + 1),
                   RAW_ARRAY(task, uint32_t, edges->count)};
    VEC_EACH (edge, *edges)
        graph.starts[edge->from]++;
    for (size_t i = 1; i <= node_count; i++)
        graph.starts[i] += graph.starts[i - 1];
    for (size_t i = edges->count; i-- > 0;)
        graph.targets[--graph.starts[edges->items[i].from]] = edges->items[i].to;
    return graph;
}

Graph graph_of_edges(Task *task, size_t node_count, const EdgeVec *edges, bool reversed) {
    EdgeVec numbered = {arena_scratch(task, edges->count * sizeof(Edge)), edges->count};
    for (size_t i = 0; i < edges->count; i++)
        numbered.items[i] =
            (Edge){reversed ? edges->items[i].to : edges->items[i].from, (uint32_t)i};
    return graph_make(task, node_count, &numbered);
}

const bool *graph_reach(Task *task, const Graph *graph, uint32_t start) {
    bool *is_reached = NEW_ARRAY(task, bool, graph->node_count);
    IndexVec todo = {0};
    is_reached[start] = true;
    VEC_PUSH(task, todo, start);
    while (todo.count) {
        uint32_t node = todo.items[--todo.count];
        GRAPH_EACH_TARGET (target, graph, node) {
            if (!is_reached[*target])
                VEC_PUSH(task, todo, *target);
            is_reached[*target] = true;
        }
    }
    return is_reached;
}

typedef struct {
    uint32_t node;
    uint32_t next; // In the graph's targets.
    uint32_t low;  // The earliest visit, still open, that it leads back to.
} Frame;

typedef struct {
    const Graph *graph;
    uint32_t *visit; // By node, from 1.
    uint32_t *component;
    uint32_t visit_count, component_count;
    VEC(Frame) path;
    IndexVec open; // Visited, and in no component yet.
    EdgeVec members;
} Search;

static void enter(Task *task, Search *search, uint32_t node) {
    search->visit[node] = ++search->visit_count;
    search->component[node] = UNSET;
    VEC_PUSH(task, search->path, (Frame){node, search->graph->starts[node], search->visit_count});
    VEC_PUSH(task, search->open, node);
}

static void leave(Task *task, Search *search) {
    Frame frame = search->path.items[--search->path.count];
    if (frame.low < search->visit[frame.node]) {
        Frame *parent = &search->path.items[search->path.count - 1];
        parent->low = (uint32_t)min_u64(parent->low, frame.low);
        return;
    }
    uint32_t member;
    do {
        member = search->open.items[--search->open.count];
        search->component[member] = search->component_count;
        VEC_PUSH(task, search->members, (Edge){search->component_count, member});
    } while (member != frame.node);
    search->component_count++;
}

static void step(Task *task, Search *search) {
    Frame *frame = &search->path.items[search->path.count - 1];
    if (frame->next == search->graph->starts[frame->node + 1]) {
        leave(task, search);
        return;
    }
    uint32_t target = search->graph->targets[frame->next++];
    if (!search->visit[target])
        enter(task, search, target);
    else if (search->component[target] == UNSET)
        frame->low = (uint32_t)min_u64(frame->low, search->visit[target]);
}

Components graph_components(Task *task, const Graph *graph) {
    Search search = {graph, NEW_ARRAY(task, uint32_t, graph->node_count),
                     RAW_ARRAY(task, uint32_t, graph->node_count)};
    VEC_RESERVE(task, search.members, graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!search.visit[node])
            enter(task, &search, node);
        while (search.path.count)
            step(task, &search);
    }
    return (Components){search.component,
                        graph_make(task, search.component_count, &search.members)};
}
