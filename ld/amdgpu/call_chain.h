// Finds the calls that lead from a kernel to a function of interest, and words them for a message.
#pragma once

#include "amdgpu/call_graph.h"

// Which chains of calls count.
typedef struct {
    uint16_t goal;   // A flag of the function at the end; 0 for any function.
    uint8_t through; // The last NodeKind that the chain may pass through.
    uint8_t view;    // At least one of its calls has this CalleeView, or a later one.
} ChainRule;

// For every function at once, the shortest chain that a rule allows.
typedef struct Chains Chains;

// Takes time in proportion to the graph.
const Chains *chains_find(Task *task, const CallGraph *graph, ChainRule rule);
// Null if there is no chain from that function.
const Function *chains_goal(const Chains *chains, const Function *from);
// "k -> f -> g"
const char *chains_text(Task *task, const Link *link, const Chains *chains, const Function *from);

// "VGPRs" or "bytes of stack".
const char *need_unit(Need need);
// Adds notes to the latest message: which function sets a need of `from`, and the calls to it.
void note_chain_to_peak(Task *task, const Link *link, const Function *from, Need need);
// Whether those calls pass through a pointer or a large cycle, and so may never be made.
bool chain_to_peak_may_be_false(const CallGraph *graph, const Function *from, Need need);
