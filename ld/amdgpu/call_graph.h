// The live functions, who calls whom, and what each needs.
#pragma once

#include "amdgpu/gpu.h"
#include "amdgpu/graph.h"

typedef enum {
    NODE_CODE,
    NODE_TYPE,     // Stands between the indirect calls of one type and the functions of that type.
    NODE_TABLE,    // A data section with function pointers, for code without records.
    NODE_EXTERNAL, // A callee that is not in the output.
} NodeKind;

// What is carried from callees to callers. All but the stack combine by maximum.
typedef enum {
    NEED_VGPRS,
    NEED_AGPRS,
    NEED_SGPRS,
    NEED_LARGEST_VARIABLE, // In LDS; only to say who is to blame.
    NEED_UNKNOWN,          // 1 if it is code whose needs nothing states.
    NEED_CHECKING,         // 1 if, besides, it calls into another object.
    NEED_STACK,
    NEED_COUNT,
} Need;

// Aliases are one function.
typedef struct {
    const Section *section;
    uint64_t offset;
} CodePlace;

typedef struct Function {
    CodePlace place;
    const char *name;                      // Of a symbol or a type; see call_graph_label.
    uint64_t size;                         // 0 if no symbol gives it.
    const struct Function *foreign_callee; // With NEED_CHECKING.
    uint32_t id;
    uint32_t needs[NEED_COUNT]; // Its own.
    uint32_t flags;             // USES_*
    NodeKind kind;
    uint8_t name_rank;
    bool has_record; // .amdgpu.info gives its own needs and its calls.
} Function;

typedef struct {
    const Function *user; // Null for code that belongs to no function.
    Symbol *variable;
} LdsUse;

// The most that anything reachable needs.
typedef struct {
    uint64_t value;
    uint32_t setter; // The function that needs it; for the stack, the one with the largest frame.
    uint32_t via;    // 1 + the callee on the way there; 0 if the setter is in this component.
} Peak;

typedef struct {
    Peak peaks[NEED_COUNT];
    uint32_t flags;
} Totals;

typedef struct CallGraph {
    VEC(Function *) functions; // By id.
    StrMap by_place, by_type, by_external_name;
    EdgeVec calls;
    VEC(LdsUse) lds_uses;
    bool has_indirect_calls;

    Graph callees;
    Components cycles;
    Totals *totals; // By component, from propagate_resources.
} CallGraph;

// Each makes the node if it is new. The first returns null for a place that is not in the output.
Function *call_graph_node_at(Task *task, CallGraph *graph, CodePlace place);
Function *call_graph_external(Task *task, CallGraph *graph, const char *name);
// Null if there is none.
Function *call_graph_find(const CallGraph *graph, CodePlace place);

// For messages and reports.
const char *call_graph_label(Task *task, const Link *link, const Function *function);

static inline const Totals *call_graph_totals(const CallGraph *graph, const Function *function) {
    return &graph->totals[graph->cycles.of[function->id]];
}

static inline bool kernel_has_record(const Kernel *kernel) {
    return kernel->function && kernel->function->has_record;
}

static inline bool config_reports_kernels(const Config *config) {
    return config->print_kernels || config->kernel_report || config->call_graph;
}

static inline bool link_needs_all_functions(const Link *link) {
    return link->gpu->has_lds || config_reports_kernels(link->config);
}
