// The distinct pieces of a merged section, laid out as they will be in the output.
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "model/section.h"

// What a pool held at some moment. Any thread may search it while the pool goes on growing.
typedef struct {
    const char *bytes;
    uint64_t size;
    // Open addressing. A slot is 0, or has a piece's hash in its high half and 1 + its offset in
    // its low half.
    _Atomic uint64_t *slots;
    size_t slot_mask;
} PoolView;

// Only one thread at a time may change a pool.
typedef struct {
    const Section *section; // The merged one, for its name and alignment.
    Buffer bytes;
    _Atomic uint64_t *slots;
    size_t slot_mask, count;
} MergePool;

static inline uint32_t pool_hash(Str piece) {
    return (uint32_t)hash_of(piece);
}

// Whether the piece that starts at `offset` equals `piece`. A string's terminator is part of it,
// so the sizes are equal if the bytes are.
static inline bool pool_has_at(const PoolView *view, uint64_t offset, Str piece) {
    return offset + piece.size <= view->size &&
           memcmp(view->bytes + offset, piece.data, piece.size) == 0;
}

// The offset of an equal piece, or PIECE_DEAD.
static inline uint32_t pool_find(const PoolView *view, Str piece, uint32_t hash) {
    for (size_t at = hash;; at++) {
        uint64_t slot =
            atomic_load_explicit(&view->slots[at & view->slot_mask], memory_order_relaxed);
        if (!slot)
            return PIECE_DEAD;
        if (slot >> 32 == hash && pool_has_at(view, (uint32_t)slot - 1, piece))
            return (uint32_t)slot - 1;
    }
}

static inline PoolView pool_view(const MergePool *pool) {
    return (PoolView){pool->bytes.items, pool->bytes.count, pool->slots, pool->slot_mask};
}

// Makes room for that many calls of pool_add.
void pool_reserve(Task *task, MergePool *pool, size_t count);

// Returns the offset of the piece, which is appended unless the pool has an equal one.
uint32_t pool_add(Task *task, MergePool *pool, Str piece, uint32_t hash);
