// Directed graphs over numbered nodes. Nothing here recurses, so depth costs no stack.
#pragma once

#include "base/vec.h"

typedef struct {
    uint32_t from, to;
} Edge;

typedef VEC(Edge) EdgeVec;

typedef struct {
    uint32_t node_count;
    uint32_t *starts; // In `targets`, by node, with one more for the end.
    uint32_t *targets;
} Graph;

// `it` points to each of the node's targets in turn.
#define GRAPH_EACH_TARGET(it, graph, node)                                                         \
    for (const uint32_t *it = (graph)->targets + (graph)->starts[node];                            \
         it < (graph)->targets + (graph)->starts[(node) + 1]; it++)

// Each node's targets keep the order of `edges`. Targets may be numbers of another kind.
Graph graph_make(Task *task, size_t node_count, const EdgeVec *edges);

// The same, but its targets are the positions in `edges` of those that leave a node, or, if
// `reversed`, of those that enter it.
Graph graph_of_edges(Task *task, size_t node_count, const EdgeVec *edges, bool reversed);

// By node: whether a path leads there from `start`, which counts as reached.
const bool *graph_reach(Task *task, const Graph *graph, uint32_t start);

// The strongly connected components. No edge leads to a component with a higher number.
typedef struct {
    uint32_t *of;  // By node.
    Graph members; // From each component to its nodes.
} Components;

Components graph_components(Task *task, const Graph *graph);
