// The relocations of a section in order of offset. Compilers write them so, but ELF does not ask
// it.
#pragma once

#include "model/link.h"

// By section ordinal, what is known of the order so far. Threads may share it.
typedef _Atomic(const uint32_t *) RelocOrders;

// The relocations in one range of a section: positions [first, end) in order of offset.
typedef struct {
    const Section *section;
    const uint32_t *order; // From a position to an index; null if the two are the same.
    uint32_t first, end;
} RelocRange;

RelocRange reloc_range(Task *task, RelocOrders *orders, const Section *section, uint64_t start,
                       uint64_t end);

// The index in its section of the range's relocation number `n`.
static inline size_t reloc_range_at(const RelocRange *range, size_t n) {
    return range->order ? range->order[range->first + n] : range->first + n;
}
