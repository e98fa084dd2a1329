// The table in which the equal pieces of a merge group meet.
#pragma once

#include "model/link.h"

enum { INDEX_BITS = 20, ID_BITS = 46, COST_PER_BYTE = 1, COST_PER_SPAN = 200 };

// A slot holds a tag from the hash above the id of a piece. Once the leader is placed, it holds
// this bit, the leader's span and its offset in that span.
static const uint64_t placed_bit = (uint64_t)1 << 63;
static const uint64_t id_mask = ((uint64_t)1 << ID_BITS) - 1;

// Neighbouring pieces of one section: an item of each loop, and a part of the output.
typedef struct {
    Section *section;
    Piece *pieces; // Null until the section is cut.
    uint32_t count;
    uint32_t leader_count;
    uint32_t *leaders;          // Until they are placed, also those that led only for a while.
    _Atomic(void *) entered_in; // The table in which all its live pieces have their slots.
} Span;

typedef struct MergeGroup {
    Synthetic *parent;
    VEC(Span) spans;
    uint64_t size; // Of the spans.
    _Atomic uint64_t *slots;
    size_t slot_mask;
    bool is_sized_by_sample;
    atomic_bool is_crowded;
    uint64_t *offsets; // By span.
    bool has_gaps;     // SUBALIGN may change the parent's alignment later.
} MergeGroup;

static inline uint64_t cost_of(const MergeGroup *group) {
    return group->size * COST_PER_BYTE + group->spans.count * COST_PER_SPAN;
}

static inline Str piece_bytes(const Span *span, size_t index) {
    const Piece *piece = &span->pieces[index];
    return section_piece_bytes(span->section, piece);
}

// Never 0, which marks a free slot.
static inline uint64_t id_of(size_t span, size_t index) {
    return (span + 1) << INDEX_BITS | index;
}

static inline uint64_t read_slot(const MergeGroup *group, size_t position) {
    return atomic_load_explicit(&group->slots[position], memory_order_acquire);
}

static inline void prefetch_slot(const MergeGroup *group, uint64_t position) {
    prefetch((const void *)&group->slots[position & group->slot_mask]);
}

// Cuts the spans that are not cut yet, and leaves each live piece's slot in its output_offset.
void merge_table_fill(Task *task, MergeGroup *group);
