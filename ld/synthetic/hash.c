// Sorts the dynamic symbols by bucket, and fills .gnu.hash and .hash, in which a loader looks names
// up. Both tables have the sizes that ld.lld gives them.
#include "synthetic/hash.h"

enum { GNU_HEADER_WORDS = 4, BLOOM_SHIFT = 26, BLOOM_BITS_PER_SYMBOL = 12, SYMBOLS_PER_BUCKET = 4 };

enum { SYMBOLS_PER_ITEM = 4096, TABLE_COUNT = 2, LOOK_AHEAD = 16 };

typedef struct {
    Link *link;
    const DynamicSymbols *table;
    uint32_t bucket_count;
    uint32_t *starts;  // By key, where its symbols start in the order; the end follows.
    uint32_t *indices; // In .dynsym, by place in the input.
} Tables;

uint32_t hash_bucket_count(size_t defined_count) {
    return (uint32_t)max_u64(defined_count / SYMBOLS_PER_BUCKET, 1);
}

// A counting sort, which keeps the input order within each bucket.
static void sort_by_bucket(Task *task, Tables *tables, DynamicSymbols *table) {
    size_t key_count = tables->bucket_count + (size_t)1;
    uint32_t *starts = tables->starts = NEW_ARRAY(task, uint32_t, key_count + 1);
    tables->indices = RAW_ARRAY(task, uint32_t, table->count);
    table->order = RAW_ARRAY(task, uint32_t, table->count);
    for (size_t i = 0; i < table->count; i++)
        starts[table->keys[i]]++;
    // Each key's end, which filling from the back turns into its start.
    for (size_t key = 1; key <= key_count; key++)
        starts[key] += starts[key - 1];
    for (size_t i = table->count; i-- > 0;)
        tables->indices[i] = starts[table->keys[i]]--;
}

static uint32_t *allocate_table(Task *task, Synthetic *table, size_t words) {
    uint32_t *data = arena_zeroed(task, words, sizeof *data, sizeof(uint64_t));
    section_set_bytes(&table->section, data, words * sizeof *data);
    return data;
}

static void fill_gnu_hash(Task *task, const Tables *tables, Synthetic *table) {
    const DynamicSymbols *symbols = tables->table;
    uint32_t first = tables->starts[1];
    size_t hashed = symbols->count - first;
    size_t bloom_words = power_of_two_above(hashed * BLOOM_BITS_PER_SYMBOL / 64 + 1);
    uint32_t *header = allocate_table(
        task, table, GNU_HEADER_WORDS + 2 * bloom_words + tables->bucket_count + hashed);
    uint32_t *bloom = header + GNU_HEADER_WORDS;
    uint32_t *buckets = bloom + 2 * bloom_words, *chains = buckets + tables->bucket_count;
    header[0] = tables->bucket_count;
    header[1] = first + 1;
    header[2] = (uint32_t)bloom_words;
    header[3] = BLOOM_SHIFT;
    for (size_t i = 0; i < symbols->count; i++) {
        if (i + LOOK_AHEAD < symbols->count && symbols->keys[i + LOOK_AHEAD]) {
            prefetch(&chains[tables->indices[i + LOOK_AHEAD] - 1 - first]);
            prefetch(bloom + 2 * (symbols->hashes[i + LOOK_AHEAD].gnu / 64 & (bloom_words - 1)));
        }
        if (!symbols->keys[i])
            continue;
        uint32_t hash = symbols->hashes[i].gnu;
        uint32_t *word = bloom + 2 * (hash / 64 & (bloom_words - 1));
        store64(word,
                load64(word) | (uint64_t)1 << hash % 64 | (uint64_t)1 << (hash >> BLOOM_SHIFT));
        chains[tables->indices[i] - 1 - first] = hash & ~1U;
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
    uint32_t size = (uint32_t)tables->table->count + 1;
    uint32_t *header = allocate_table(task, table, 2 + 2 * (size_t)size);
    uint32_t *buckets = header + 2, *chains = buckets + size;
    const NameHash *hashes = tables->table->hashes;
    header[0] = header[1] = size;
    for (uint32_t i = 0; i < size - 1; i++) {
        if (i + LOOK_AHEAD < size - 1) {
            prefetch(&buckets[hashes[i + LOOK_AHEAD].sysv % size]);
            prefetch(&chains[tables->indices[i + LOOK_AHEAD]]);
        }
        uint32_t *bucket = &buckets[hashes[i].sysv % size];
        chains[tables->indices[i]] = *bucket;
        *bucket = tables->indices[i];
    }
}

static void number_symbols(const Tables *tables, size_t first) {
    const DynamicSymbols *table = tables->table;
    SymbolVec symbols = {table->symbols + first, min_u64(SYMBOLS_PER_ITEM, table->count - first)};
    for (size_t i = 0; i < symbols.count; i++) {
        prefetch_symbol(&symbols, i);
        if (i + LOOK_AHEAD < symbols.count)
            prefetch(&table->order[tables->indices[first + i + LOOK_AHEAD] - 1]);
        symbols.items[i]->dynsym_index = tables->indices[first + i];
        table->order[tables->indices[first + i] - 1] = (uint32_t)(first + i);
    }
}

// The first two items fill a table each, and the others number some symbols.
static void apply_order(Task *task, void *arg, size_t item) {
    const Tables *tables = arg;
    const Synthetics *made = &tables->link->synthetic;
    if (item == 0 && made->hash)
        fill_sysv_hash(task, tables, made->hash);
    if (item == 1 && made->gnu_hash)
        fill_gnu_hash(task, tables, made->gnu_hash);
    if (item >= TABLE_COUNT)
        number_symbols(tables, (item - TABLE_COUNT) * SYMBOLS_PER_ITEM);
}

void hash_order_symbols(Task *task, Link *link, DynamicSymbols *table) {
    Tables tables = {link, table, hash_bucket_count(table->defined_count)};
    sort_by_bucket(task, &tables, table);
    parallel_for(task, TABLE_COUNT + (table->count + SYMBOLS_PER_ITEM - 1) / SYMBOLS_PER_ITEM,
                 table->count * 20, apply_order, &tables);
}
