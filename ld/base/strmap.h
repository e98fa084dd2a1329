// A map from borrowed strings to pointers, for one writer. A zeroed one is empty.
// It cannot be iterated: output order must never come from a hash.
#pragma once

#include "base/arena.h"

typedef struct {
    struct StrMapEntry *entries;
    size_t count, capacity;
} StrMap;

// Null if absent.
void *strmap_get(const StrMap *map, Str key);
// The place of the key's value, null for a new key; valid until the next call of this function.
void **strmap_slot(Task *task, StrMap *map, Str key);
