// A hash table with open addressing and linear probing, which is kept at most half full.
#include "base/strmap.h"

#include "base/hash.h"

typedef struct StrMapEntry {
    uint64_t hash; // Never 0, which marks a free entry.
    Str key;
    void *value;
} Entry;

static uint64_t nonzero_hash(Str key) {
    return hash_of(key) | (uint64_t)1 << 63;
}

static Entry *probe(const StrMap *map, Str key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        Entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->hash || (entry->hash == hash && str_equal(entry->key, key)))
            return entry;
    }
}

static void grow(Task *task, StrMap *map) {
    StrMap grown = {.count = map->count, .capacity = max_u64(2 * map->capacity, 32)};
    grown.entries = NEW_ARRAY(task, Entry, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].hash)
            *probe(&grown, map->entries[i].key, map->entries[i].hash) = map->entries[i];
    *map = grown;
}

void *strmap_get(const StrMap *map, Str key) {
    return map->count ? probe(map, key, nonzero_hash(key))->value : NULL;
}

void **strmap_slot(Task *task, StrMap *map, Str key) {
    if (2 * map->count >= map->capacity)
        grow(task, map);
    uint64_t hash = nonzero_hash(key);
    Entry *entry = probe(map, key, hash);
    if (!entry->hash) {
        *entry = (Entry){hash, key, NULL};
        map->count++;
    }
    return &entry->value;
}
