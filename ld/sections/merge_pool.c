// Adds pieces to a pool. A table or a buffer that is outgrown stays readable, as all arena memory
// does, so older views of the pool remain valid.
#include "sections/merge_pool.h"

#include "base/diag.h"

static void put_slot(MergePool *pool, uint64_t slot) {
    size_t at = slot >> 32;
    while (atomic_load_explicit(&pool->slots[at & pool->slot_mask], memory_order_relaxed))
        at++;
    atomic_store_explicit(&pool->slots[at & pool->slot_mask], slot, memory_order_relaxed);
}

void pool_reserve(Task *task, MergePool *pool, size_t count) {
    size_t needed = power_of_two_above((pool->count + count) * 3 / 2 + 1);
    size_t old_size = pool->slots ? pool->slot_mask + 1 : 0;
    if (needed <= old_size)
        return;
    _Atomic uint64_t *old = pool->slots;
    pool->slots = NEW_ARRAY(task, _Atomic uint64_t, needed);
    pool->slot_mask = needed - 1;
    for (size_t i = 0; i < old_size; i++) {
        uint64_t slot = atomic_load_explicit(&old[i], memory_order_relaxed);
        if (slot)
            put_slot(pool, slot);
    }
}

uint32_t pool_add(Task *task, MergePool *pool, Str piece, uint32_t hash) {
    PoolView view = pool_view(pool);
    uint32_t found = pool_find(&view, piece, hash);
    if (found != PIECE_DEAD)
        return found;
    uint64_t offset = align_up(view.size, section_align(pool->section));
    if (offset + piece.size >= PIECE_DEAD)
        diag_fail(task, MSG_TOO_LARGE, "the merged entries of %s need 4 GiB or more",
                  pool->section->name);
    VEC_RESERVE(task, pool->bytes, offset + piece.size - view.size);
    if (offset > view.size)
        memset(pool->bytes.items + view.size, 0, offset - view.size);
    memcpy(pool->bytes.items + offset, piece.data, piece.size);
    pool->bytes.count = offset + piece.size;
    put_slot(pool, (uint64_t)hash << 32 | (offset + 1));
    pool->count++;
    return (uint32_t)offset;
}
