// Finds and reports what stands in the way of proving a kernel's budget.
#pragma once

#include "amdgpu/call_graph.h"

typedef struct Doubts Doubts;

Doubts *doubts_new(Task *task, const Link *link);

// Looks at all that a kernel with a record, or a decoded one, can reach, and sets Kernel.doubt.
// Returns false if the kernel is refused.
bool doubts_examine(Task *task, Doubts *doubts, Kernel *kernel);
// The same for a kernel that was guessed but not decoded.
void doubts_add_undecoded(Task *task, Doubts *doubts, Kernel *kernel);
// Adds one of the doubts about the whole stack: DOUBT_NO_STACK_POINTER or DOUBT_TOO_DEEP.
void doubts_add_for_stack(Task *task, Doubts *doubts, Kernel *kernel, Doubt doubt);

// One message for each cause, naming its kernels.
void doubts_report(Task *task, const Doubts *doubts);
