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

// Most names in DWARF are short, and their lengths cannot be predicted. Padded with zeros to this
// size, they are hashed and compared without a branch. So the functions below may read this many
// bytes of a piece that has fewer.
enum { SHORT_PIECE = 32 };

typedef uint64_t Words __attribute__((vector_size(SHORT_PIECE / 2), aligned(1), may_alias));

// One half of a short piece, padded.
static inline Words short_half(const char *bytes, size_t size, size_t half) {
    static const int64_t ones_then_zeros[2 * SHORT_PIECE / 8] = {-1, -1, -1, -1};
    const char *mask = (const char *)ones_then_zeros + SHORT_PIECE - size;
    return ((const Words *)bytes)[half] & ((const Words *)mask)[half];
}

static inline uint32_t pool_hash(Str piece) {
    if (piece.size > SHORT_PIECE)
        return (uint32_t)hash_of(piece);
    Words padded[] = {short_half(piece.data, piece.size, 0), short_half(piece.data, piece.size, 1)};
    return (uint32_t)XXH3_64bits(padded, sizeof padded);
}

// Whether the piece that starts at `offset` equals `piece`. A string's terminator is part of it,
// so the sizes are equal if the bytes are.
static inline bool pool_has_at(const PoolView *view, uint64_t offset, Str piece) {
    const char *there = view->bytes + offset;
    if (piece.size > SHORT_PIECE || offset + SHORT_PIECE > view->size)
        return offset + piece.size <= view->size && memcmp(there, piece.data, piece.size) == 0;
    Words differences = {0};
    for (size_t half = 0; half < 2; half++)
        differences |=
            short_half(there, piece.size, half) ^ short_half(piece.data, piece.size, half);
    return !(differences[0] | differences[1]);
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
