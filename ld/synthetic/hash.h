// .gnu.hash and .hash.
#pragma once

#include "model/link.h"

// A dynamic symbol, with what the tables need of it.
typedef struct {
    Symbol *symbol;
    uint32_t name; // In .dynstr.
    uint32_t gnu_hash, sysv_hash;
    uint32_t key; // 0 if it is undefined; else 1 + its bucket in .gnu.hash.
} DynamicSymbol;

uint32_t hash_bucket_count(size_t defined_count);

// Returns the symbols in the order that .gnu.hash needs: the undefined, then the rest by bucket.
// Symbol i of the result has index i + 1. Fills both tables.
DynamicSymbol *hash_order_symbols(Task *task, Link *link, const DynamicSymbol *symbols,
                                  size_t count, size_t defined_count);
