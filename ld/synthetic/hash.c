// The sizes of both tables are ld.lld's.
#include "synthetic/hash.h"

enum { GNU_HEADER_WORDS = 4, BLOOM_SHIFT = 26, BLOOM_BITS_PER_SYMBOL = 12, SYMBOLS_PER_BUCKET = 4 };

typedef struct {
    Link *link;
    DynamicSymbol *symbols;
    size_t count;
    uint32_t bucket_count;
    uint32_t *starts; // Of the undefined symbols, then of each bucket; the end follows.
} Tables;

static uint32_t bucket_key(const Tables *tables, const DynamicSymbol *symbol) {
    return symbol->is_defined ? 1 + symbol->gnu_hash % tables->bucket_count : 0;
}

// A counting sort, which keeps input order within a bucket.
static void sort_by_bucket(Task *task, Tables *tables, const DynamicSymbol *unsorted) {
    size_t keys = tables->bucket_count + (size_t)1;
    uint32_t *ends = NEW_ARRAY(task, uint32_t, keys + 2);
    for (size_t i = 0; i < tables->count; i++)
        ends[bucket_key(tables, &unsorted[i]) + 2]++;
    for (size_t key = 2; key < keys + 2; key++)
        ends[key] += ends[key - 1];
    for (size_t i = 0; i < tables->count; i++)
        tables->symbols[ends[bucket_key(tables, &unsorted[i]) + 1]++] = unsorted[i];
    tables->starts = ends;
}

static uint32_t *allocate_table(Task *task, Synthetic *table, size_t words) {
    uint32_t *data = arena_zeroed(task, words, sizeof *data, sizeof(uint64_t));
    table->section.data = (const char *)data;
    table->section.size = words * sizeof *data;
    return data;
}

static void fill_gnu_hash(Task *task, const Tables *tables, Synthetic *table) {
    uint32_t first = tables->starts[1];
    size_t hashed = tables->count - first;
    size_t bloom_words = power_of_two_above(hashed * BLOOM_BITS_PER_SYMBOL / 64 + 1);
    uint32_t *header = allocate_table(
        task, table, GNU_HEADER_WORDS + 2 * bloom_words + tables->bucket_count + hashed);
    uint32_t *bloom = header + GNU_HEADER_WORDS;
    uint32_t *buckets = bloom + 2 * bloom_words, *chains = buckets + tables->bucket_count;
    header[0] = tables->bucket_count;
    header[1] = first + 1;
    header[2] = (uint32_t)bloom_words;
    header[3] = BLOOM_SHIFT;
    for (size_t i = 0; i < hashed; i++) {
        uint32_t hash = tables->symbols[first + i].gnu_hash;
        uint32_t *word = bloom + 2 * (hash / 64 & (bloom_words - 1));
        store64(word,
                load64(word) | (uint64_t)1 << hash % 64 | (uint64_t)1 << (hash >> BLOOM_SHIFT));
        chains[i] = hash & ~1U;
    }
    for (size_t bucket = 0; bucket < tables->bucket_count; bucket++) {
        uint32_t start = tables->starts[bucket + 1], end = tables->starts[bucket + 2];
        if (start < end) {
            buckets[bucket] = start + 1;
            chains[end - 1 - first] |= 1;
        }
    }
}

static void fill_sysv_hash(Task *task, const Tables *tables, Synthetic *table) {
    uint32_t size = (uint32_t)tables->count + 1;
    uint32_t *header = allocate_table(task, table, 2 + 2 * (size_t)size);
    uint32_t *buckets = header + 2, *chains = buckets + size;
    header[0] = header[1] = size;
    for (uint32_t index = 1; index < size; index++) {
        uint32_t *bucket = &buckets[tables->symbols[index - 1].sysv_hash % size];
        chains[index] = *bucket;
        *bucket = index;
    }
}

static void fill_table(Task *task, void *arg, size_t item) {
    const Tables *tables = arg;
    const Synthetics *made = &tables->link->synthetic;
    if (item == 0 && made->hash)
        fill_sysv_hash(task, tables, made->hash);
    if (item == 1 && made->gnu_hash)
        fill_gnu_hash(task, tables, made->gnu_hash);
}

DynamicSymbol *hash_order_symbols(Task *task, Link *link, const DynamicSymbol *symbols,
                                  size_t count) {
    size_t defined = 0;
    for (size_t i = 0; i < count; i++)
        defined += symbols[i].is_defined;
    Tables tables = {link, RAW_ARRAY(task, DynamicSymbol, count), count,
                     (uint32_t)max_u64(defined / SYMBOLS_PER_BUCKET, 1)};
    sort_by_bucket(task, &tables, symbols);
    parallel_for(task, 2, count * 10, fill_table, &tables);
    return tables.symbols;
}
