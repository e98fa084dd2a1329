// The functions of a link, who calls whom, and what each needs.
//
// What is known of a function comes from one of three sources: the compiler's record, its decoded
// machine code, or, when neither is at hand, its relocations, which show calls but no needs. All
// three fill one graph, so a kernel may mix them freely.
//
// A section that --icf folded is treated as if it had not been. Its twin does the same things, but
// may have another record, or another entry in .stack_sizes.
#pragma once

#include "amdgpu/code_index.h"
#include "amdgpu/gpu.h"
#include "amdgpu/graph.h"
#include "amdgpu/reloc_order.h"

// The kinds from NODE_TYPE on have no code. They stand between calls and their possible targets,
// which saves an edge for each pair.
typedef enum {
    NODE_CODE,
    NODE_EXTERNAL, // A callee that is not code in the output.
    NODE_TYPE,     // The functions that records give one type.
    NODE_TABLE,    // The functions that one data section points to; only for inferred calls.
    NODE_POINTER,  // Functions whose address is taken, for a call or an address without a type.
} NodeKind;

typedef enum { SOURCE_RELOCATIONS, SOURCE_RECORD, SOURCE_CODE } NeedSource;

// What is carried from callees to callers. All but the stack combine by maximum.
typedef enum {
    NEED_VGPRS,
    NEED_AGPRS,
    NEED_SGPRS,
    NEED_INDEXED_VGPRS, // A guess from above, for code that adds a run-time index to a register.
    NEED_INDEXED_SGPRS,
    NEED_LARGEST_VARIABLE, // In LDS; only to say who is to blame.
    NEED_STACK,
    NEED_COUNT,
} Need;

// Facts about a function, which also hold for the totals of all that reach it.
enum {
    USES_VCC = 1 << 0, // These three have the values of a record's flags.
    USES_FLAT_SCRATCH = 1 << 1,
    USES_DYNAMIC_STACK = 1 << 2, // It has an alloca, or is part of a cycle.
    USES_LDS_TABLE = 1 << 3,
    CALLS_UNSEEN = 1 << 4, // It has a call that is not CALLEE_SEEN.
    IS_WAVE32 = 1 << 5,    // An instruction shows this.
    IS_WAVE64 = 1 << 6,
    IS_LATE = 1 << 7, // The rest are the causes of the Doubts of the same names.
    IS_NOT_DECODED = 1 << 8,
    IS_UNREADABLE = 1 << 9,
    IS_UNDEFINED = 1 << 10,
    HAS_UNKNOWN_FRAME = 1 << 11,
    CALLS_ANY_POINTER = 1 << 12, // Only CallGraph.any_pointer has this of its own.
};

typedef struct Function {
    CodePlace place;
    const InputFile *file; // That of its place; null if it has none.
    const char *name;      // Of a symbol or a type; see call_graph_label.
    uint64_t end;          // Where its code ends, at the latest.
    uint64_t fault_at;
    uint32_t id;
    uint32_t needs[NEED_COUNT]; // Its own.
    uint32_t stated_frame;      // As FunctionStart.frame.
    uint16_t flags;
    uint8_t kind;           // NodeKind
    uint8_t source;         // NeedSource
    uint8_t fault;          // ScanFault, with IS_UNREADABLE.
    uint8_t link;           // The first SGPR of its return address.
    bool is_sized : 1;      // A symbol's size gave `end`.
    bool is_kernel : 1;     // A descriptor points to it.
    bool sets_up_stack : 1; // As a kernel, in LLVM's convention.
    bool is_gcc_kernel : 1;
    // With both, its frame is unknown: it may be given more arguments than it reads.
    bool shows_only_accesses : 1; // Nothing but its own loads and stores gave its frame.
    bool gets_unmeasured_arguments : 1;
    bool is_typed : 1;  // A record says that its address is taken. A type has such a function.
    bool is_called : 1; // Only for a type: some indirect call has it.
    bool is_taken : 1;  // Data, or code without a record, takes its address.
} Function;

// Whether the caller's compiler had the callee before it, and so counted its needs.
typedef enum {
    CALLEE_SEEN,
    CALLEE_UNSURE,  // Behind a pointer, or in an object that -r joined.
    CALLEE_FOREIGN, // In another object.
} CalleeView;

typedef struct {
    uint32_t stack; // From the caller's stack pointer at entry to the callee's; or WHOLE_FRAME.
    CalleeView view;
} CallSite;

#define WHOLE_FRAME UINT32_MAX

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
    // No run may take the path that was counted: the component has a node without code, or is a
    // cycle so large that one round need not pass all its functions.
    bool may_be_false;
} Totals;

typedef struct CallGraph {
    CodeIndex *indexes;        // By file ordinal.
    RelocOrders *reloc_orders; // Null unless it may decode.
    struct Decoder *decoder;   // Likewise.
    bool may_decode;
    bool has_all_functions; // infer_calls is to add those that no kernel's budget depends on.

    VEC(Function *) functions; // By id.
    StrMap by_place;           // Those that are at no FunctionStart.
    StrMap by_type, by_external_name;
    EdgeVec calls;
    VEC(CallSite) sites; // One for each of `calls`.
    VEC(LdsUse) lds_uses;
    Function *any_pointer; // Null until a call may reach any function whose address is taken.

    // From condense_call_graph.
    Graph callees;
    Components cycles;

    Totals *totals; // By component, from propagate_resources.
} CallGraph;

// Makes Gpu.graph, with the indexes and a node for each live kernel.
void call_graph_start(Task *task, Link *link, bool may_decode);

// Each makes the node if it is new. The first returns null for a place that is not in the output.
Function *call_graph_node_at(Task *task, CallGraph *graph, CodePlace place);
// The same in two steps, of which threads may take the first side by side.
typedef struct {
    CodePlace place; // With a null section if it is not in the output.
    const InputFile *file;
    FunctionStart *start; // Null unless a function starts just there.
    uint64_t end;
    bool is_sized;
} NodeKey;
NodeKey call_graph_locate(const CallGraph *graph, CodePlace place);
Function *call_graph_node(Task *task, CallGraph *graph, const NodeKey *key);
// `name` is NUL-terminated.
Function *call_graph_type(Task *task, CallGraph *graph, Str name);
Function *call_graph_any_pointer(Task *task, CallGraph *graph);
// Always makes one.
Function *call_graph_add_node(Task *task, CallGraph *graph, NodeKind kind, const char *name);
// What a call to a symbol, plus `addend`, leads to after resolution. Null if no call gets there.
Function *call_graph_callee(Task *task, const Link *link, const InputFile *file, uint32_t symbol,
                            uint64_t addend);

// `callee` may be null. A callee in another object, or behind a pointer, overrides `site.view`.
void call_graph_add_call(Task *task, CallGraph *graph, Function *caller, const Function *callee,
                         CallSite site);

// For messages and reports: its name; and its object, which a message gives a source line.
const char *call_graph_label(Task *task, const Link *link, const Function *function);
const char *call_graph_file_label(Task *task, const Function *function);

static inline const CodeIndex *call_graph_index(const CallGraph *graph, const Section *section) {
    return &graph->indexes[section->file->ordinal];
}

static inline const Totals *call_graph_totals(const CallGraph *graph, const Function *function) {
    return &graph->totals[graph->cycles.of[function->id]];
}

// Where the linker has the kernel's needs from. SOURCE_RELOCATIONS means that it has none, and so
// leaves the compiler's figures.
static inline NeedSource kernel_source(const Kernel *kernel) {
    const Function *function = kernel->function;
    if (!function || function->is_gcc_kernel)
        return SOURCE_RELOCATIONS;
    return function->source;
}

static inline bool config_reports_kernels(const Config *config) {
    return config->print_kernels || config->kernel_report || config->call_graph ||
           config->baseline || config->keep_kernels;
}
