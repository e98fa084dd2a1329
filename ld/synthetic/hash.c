// Sorts the dynamic symbols by bucket, and fills .gnu.hash and .hash, in which a loader looks names
// up. Both tables have the sizes that ld.lld gives them.
#include "synthetic/hash.h"

enum { GNU_HEADER_WORDS = 4, BLOOM_SHIFT = 26, BLOOM_BITS_PER_SYMBOL = 12, SYMBOLS_PER_BUCKET = 4 };

// The sort takes two stable steps, each in parallel: blocks of symbols are dealt out to ranges of
// keys, and then each range, which fits the cache, is sorted by itself.
enum { BLOCK_BITS = 14, LEAST_RANGE_BITS = 11, MOST_RANGES = 256 };

typedef struct {
    Link *link;
    const DynamicSymbol *unsorted;
    DynamicSymbol *symbols;
    size_t count;
    uint32_t bucket_count;
    uint32_t *starts; // By key: the undefined symbols, then each bucket; the end follows.

    unsigned range_bits;
    size_t range_count, block_count;
    uint64_t *deals; // By range, then by block: where that block's share of the range starts.
} Tables;

uint32_t hash_bucket_count(size_t defined_count) {
    return (uint32_t)max_u64(defined_count / SYMBOLS_PER_BUCKET, 1);
}

static size_t block_end(const Tables *tables, size_t block) {
    return min_u64((block + 1) << BLOCK_BITS, tables->count);
}

static void count_block(Task *task, void *arg, size_t block) {
    (void)task;
    const Tables *tables = arg;
    uint32_t counts[MOST_RANGES];
    memset(counts, 0, tables->range_count * sizeof *counts);
    for (size_t i = block << BLOCK_BITS; i < block_end(tables, block); i++)
        counts[tables->unsorted[i].key >> tables->range_bits]++;
    for (size_t range = 0; range < tables->range_count; range++)
        tables->deals[range * tables->block_count + block] = counts[range];
}

static void deal_block(Task *task, void *arg, size_t block) {
    (void)task;
    const Tables *tables = arg;
    DynamicSymbol *next[MOST_RANGES];
    for (size_t range = 0; range < tables->range_count; range++)
        next[range] = tables->symbols + tables->deals[range * tables->block_count + block];
    for (size_t i = block << BLOCK_BITS; i < block_end(tables, block); i++)
        *next[tables->unsorted[i].key >> tables->range_bits]++ = tables->unsorted[i];
}

static void sort_range(Task *task, void *arg, size_t range) {
    const Tables *tables = arg;
    size_t first = tables->deals[range * tables->block_count];
    size_t count = tables->deals[(range + 1) * tables->block_count] - first;
    size_t first_key = range << tables->range_bits;
    size_t end_key = min_u64((range + 1) << tables->range_bits, tables->bucket_count + (size_t)1);
    DynamicSymbol *dealt = arena_scratch(task, count * sizeof *dealt);
    memcpy(dealt, tables->symbols + first, count * sizeof *dealt);

    uint32_t *starts = tables->starts;
    memset(starts + first_key, 0, (end_key - first_key) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[dealt[i].key]++;
    // Each key's end, which filling from the back turns into its start.
    for (size_t key = first_key, end = first; key < end_key; key++)
        starts[key] = (uint32_t)(end += starts[key]);
    for (size_t i = count; i-- > 0;)
        tables->symbols[--starts[dealt[i].key]] = dealt[i];
}

static void sort_by_bucket(Task *task, Tables *tables) {
    tables->range_bits = LEAST_RANGE_BITS;
    while (tables->bucket_count >> tables->range_bits >= MOST_RANGES)
        tables->range_bits++;
    tables->range_count = (tables->bucket_count >> tables->range_bits) + 1;
    tables->block_count = (tables->count >> BLOCK_BITS) + 1;
    size_t deals = tables->range_count * tables->block_count;
    tables->deals = RAW_ARRAY(task, uint64_t, deals + 1);
    tables->starts = RAW_ARRAY(task, uint32_t, tables->bucket_count + (size_t)2);
    tables->starts[tables->bucket_count + 1] = (uint32_t)tables->count;
    parallel_for(task, tables->block_count, tables->count * 3, count_block, tables);
    sizes_to_offsets(tables->deals, deals, 0);
    parallel_for(task, tables->block_count, tables->count * 8, deal_block, tables);
    parallel_for(task, tables->range_count, tables->count * 8, sort_range, tables);
}

static uint32_t *allocate_table(Task *task, Synthetic *table, size_t words) {
    uint32_t *data = arena_zeroed(task, words, sizeof *data, sizeof(uint64_t));
    section_set_bytes(&table->section, data, words * sizeof *data);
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
                                  size_t count, size_t defined_count) {
    Tables tables = {link, symbols, RAW_ARRAY(task, DynamicSymbol, count), count,
                     hash_bucket_count(defined_count)};
    sort_by_bucket(task, &tables);
    parallel_for(task, 2, count * 10, fill_table, &tables);
    return tables.symbols;
}
