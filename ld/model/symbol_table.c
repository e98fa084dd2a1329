// The hash table from names to Symbols, which many threads fill at once.
//
// It uses open addressing and no locks. A slot is a Symbol's address, with six bits of the hash in
// the bits that its alignment leaves free, so a probe rarely looks at the wrong Symbol.
#include "model/symbol_table.h"

#include "base/hash.h"
#include "base/parallel.h"

enum {
    TAG_MASK = CACHE_LINE - 1,
    STAGE = 8, // Lookups between one cache miss of a name and its next.
};

_Static_assert(sizeof(Symbol) == CACHE_LINE, "a lookup should cost one cache line");

static uintptr_t tag_of(uint64_t hash) {
    return hash >> 58;
}

static Symbol *symbol_in(uintptr_t slot) {
    return (Symbol *)(slot & ~(uintptr_t)TAG_MASK);
}

// The capacity is no power of two, which could waste half of the table: the low half of the hash is
// scaled to it instead.
static size_t home_of(const SymbolTable *table, uint64_t hash) {
    return (size_t)((uint32_t)hash * (uint64_t)table->capacity >> 32);
}

static size_t next_of(const SymbolTable *table, size_t position) {
    return position + 1 < table->capacity ? position + 1 : 0;
}

static uintptr_t read_slot(const SymbolTable *table, size_t position) {
    return atomic_load_explicit(&table->slots[position], memory_order_acquire);
}

static bool holds(uintptr_t slot, Str name, uint64_t hash) {
    return (slot & TAG_MASK) == tag_of(hash) && str_equal(symbol_name(symbol_in(slot)), name);
}

Symbol *symbol_new(Task *task, Str name) {
    Symbol *symbol = RAW_ARRAY(task, Symbol, 1);
    *symbol = (Symbol){.name = name.data,
                       .name_size = (uint32_t)name.size,
                       .version = VER_NDX_GLOBAL,
                       .binding = STB_GLOBAL};
    return symbol;
}

void symbol_table_reserve(Task *task, SymbolTable *table, size_t more) {
    size_t needed = (table->count + more) * 4 / 3 + 1;
    if (needed <= table->capacity)
        return;
    // The slack is for the names that the linker adds.
    SymbolTable grown = {.capacity = max_u64(needed + needed / 16 + 16, 2 * table->capacity)};
    grown.slots = parallel_zeroed(task, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < table->capacity; i++) {
        uintptr_t slot = read_slot(table, i);
        if (!slot)
            continue;
        size_t position = home_of(&grown, hash_of(symbol_name(symbol_in(slot))));
        while (read_slot(&grown, position))
            position = next_of(&grown, position);
        atomic_store_explicit(&grown.slots[position], slot, memory_order_relaxed);
    }
    table->slots = grown.slots;
    table->capacity = grown.capacity;
}

static Symbol *intern(Task *task, SymbolTable *table, Str name, uint64_t hash, size_t *added) {
    Symbol *fresh = NULL;
    for (size_t position = home_of(table, hash);; position = next_of(table, position)) {
        uintptr_t slot = read_slot(table, position);
        if (!slot) {
            if (!fresh)
                fresh = symbol_new(task, name);
            // The exchange waits until the Symbol is stored, so the next ones' memory is fetched.
            prefetch((const void *)((uintptr_t)fresh + STAGE * sizeof *fresh));
            if (atomic_compare_exchange_strong(&table->slots[position], &slot,
                                               (uintptr_t)fresh | tag_of(hash))) {
                ++*added;
                return fresh;
            }
        }
        if (holds(slot, name, hash))
            return symbol_in(slot);
    }
}

// The Symbol that the lookup of `hash` will most likely end at.
static const Symbol *likely_symbol(const SymbolTable *table, uint64_t hash) {
    for (size_t position = home_of(table, hash);; position = next_of(table, position)) {
        uintptr_t slot = read_slot(table, position);
        if (!slot || (slot & TAG_MASK) == tag_of(hash))
            return symbol_in(slot);
    }
}

// A lookup misses the cache three times in a row: at the slot, the Symbol and its name. So lookups
// are pipelined: each turn of the loop prefetches the slot of one name, the Symbol of an earlier
// one and the text of one earlier still, and completes the lookup of the earliest.
void symbol_table_intern_all(Task *task, SymbolTable *table, const Str *names, size_t count,
                             Symbol **symbols) {
    enum { IN_FLIGHT = 4 * STAGE };
    uint64_t hashes[IN_FLIGHT];
    const Symbol *likely[IN_FLIGHT];
    size_t added = 0, stage = min_u64(STAGE, count);
    for (size_t step = 0; step < count + 3 * stage; step++) {
        size_t i = step; // Before the start it wraps, and so is no index either.
        if (i < count) {
            hashes[i % IN_FLIGHT] = hash_of(names[i]);
            prefetch((const void *)&table->slots[home_of(table, hashes[i % IN_FLIGHT])]);
        }
        if ((i -= stage) < count &&
            (likely[i % IN_FLIGHT] = likely_symbol(table, hashes[i % IN_FLIGHT])))
            prefetch(likely[i % IN_FLIGHT]);
        if ((i -= stage) < count && likely[i % IN_FLIGHT])
            prefetch_str(symbol_name(likely[i % IN_FLIGHT]));
        if ((i -= stage) < count)
            symbols[i] = intern(task, table, names[i], hashes[i % IN_FLIGHT], &added);
    }
    table->count += added;
}

Symbol *symbol_table_intern(Task *task, SymbolTable *table, const char *name) {
    Str key = str_of(name);
    Symbol *symbol;
    symbol_table_reserve(task, table, 1);
    symbol_table_intern_all(task, table, &key, 1, &symbol);
    return symbol;
}

Symbol *symbol_table_find(const SymbolTable *table, Str name) {
    if (!table->capacity)
        return NULL;
    uint64_t hash = hash_of(name);
    for (size_t position = home_of(table, hash);; position = next_of(table, position)) {
        uintptr_t slot = read_slot(table, position);
        if (!slot || holds(slot, name, hash))
            return symbol_in(slot);
    }
}
