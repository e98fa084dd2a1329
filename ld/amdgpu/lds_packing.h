// Gives variables one offset each, so that those of any one kernel are disjoint, while kernels that
// share nothing reuse the same room.
#pragma once

#include "amdgpu/graph.h"

typedef struct {
    uint64_t size;  // 0 is dynamic: it lies at the very end of each kernel that reaches it.
    uint64_t align; // A power of two.
    uint64_t offset;
    bool is_reached; // Otherwise it gets no offset.
} Slot;

typedef struct {
    // From callees to callers, which have higher numbers. Its last `kernel_count` nodes are the
    // kernels.
    const Graph *callers;
    uint32_t kernel_count;
    uint64_t *ends;     // By kernel: its first free offset, which packing raises.
    const Graph *users; // From each slot to the nodes that use it.
    Slot *slots;
} Packing;

void pack_slots(Task *task, const Packing *packing);
