// .gnu.hash and .hash.
#pragma once

#include "model/link.h"
#include "synthetic/name_hash.h"

// The symbols of .dynsym, apart from the null symbol. All arrays but `order` are in input order.
typedef struct {
    size_t count, defined_count;
    Symbol **symbols;
    NameHash *hashes;
    uint32_t *keys;  // 0 for an undefined symbol; else 1 + its bucket in .gnu.hash.
    uint32_t *order; // order[i] is the place in those arrays of the symbol with index i + 1.
} DynamicSymbols;

uint32_t hash_bucket_count(size_t defined_count);

// Sets `order` and each symbol's dynsym_index as .gnu.hash needs them: the undefined symbols, then
// the rest by bucket. Fills both tables.
void hash_order_symbols(Task *task, Link *link, DynamicSymbols *table);
