// Grows and sorts the arrays of vec.h, whatever the type of their items.
#include "base/vec.h"

#include <stdlib.h>

static bool is_latest(const Task *task, const void *items, size_t size) {
    return (uintptr_t)items + size == (uintptr_t)task->free_at;
}

void *vec_grow(Task *task, const void *items, size_t count, size_t *capacity, size_t more,
               size_t item_size) {
    size_t wanted = max_u64(count + more, max_u64(2 * *capacity, 4));
    // The latest allocation can grow where it is, which leaves no dead copy behind.
    size_t room = (uintptr_t)task->free_end - (uintptr_t)task->free_at;
    if (is_latest(task, items, *capacity * item_size) && wanted - *capacity < room / item_size) {
        task->free_at += (wanted - *capacity) * item_size;
        *capacity = wanted;
        return (void *)items;
    }
    void *grown = arena_array(task, wanted, item_size, _Alignof(max_align_t));
    if (count)
        memcpy(grown, items, count * item_size);
    *capacity = wanted;
    return grown;
}

void vec_trim(Task *task, const void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && is_latest(task, items, *capacity * item_size))
        task->free_at -= (*capacity - count) * item_size;
    *capacity = count;
}

void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, item_size, compare);
}
