// Growable arrays in an arena. A zeroed one is empty. Growth moves the items.
#pragma once

#include "base/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// `it` points to each item in turn. In GCC 8, __auto_type would make it const if `vec` is.
#define VEC_EACH(it, vec)                                                                          \
    for (__typeof__(*(vec).items) *it = (vec).items; it && it < (vec).items + (vec).count; it++)

// Makes room for `more` items beyond the count.
#define VEC_RESERVE(task, vec, more)                                                               \
    ((vec).capacity - (vec).count < (more)                                                         \
         ? (void)((vec).items = vec_grow(task, (vec).items, (vec).count, &(vec).capacity, more,    \
                                         sizeof *(vec).items))                                     \
         : (void)0)

#define VEC_PUSH(task, vec, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vec).items) pushed_ = (__VA_ARGS__);                                          \
        VEC_RESERVE(task, vec, 1);                                                                 \
        (vec).items[(vec).count++] = pushed_;                                                      \
    } while (0)

// Gives the unused capacity back, if nothing was allocated since the array last grew.
#define VEC_TRIM(task, vec)                                                                        \
    vec_trim(task, (vec).items, (vec).count, &(vec).capacity, sizeof *(vec).items)

// `compare` must be a total order, since qsort is not stable.
#define VEC_SORT(vec, compare) vec_sort((vec).items, (vec).count, sizeof *(vec).items, compare)

typedef VEC(const char *) TextVec;
typedef VEC(Str) StrVec;
typedef VEC(uint32_t) IndexVec;

void *vec_grow(Task *task, const void *items, size_t count, size_t *capacity, size_t more,
               size_t item_size);
void vec_trim(Task *task, const void *items, size_t count, size_t *capacity, size_t item_size);
void vec_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *));
