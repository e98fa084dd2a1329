// A name that matches a glob holds every run of literal characters in it. So each glob is filed
// under three such characters in a row, and a name tries only the globs filed under its own
// triples. Unlike an index of prefixes, this also serves globs that start with a wildcard.
#include "base/glob_index.h"

enum { GRAM = 3, FEW_GLOBS = 8, MAX_BUCKET_BITS = 16 };

static IndexVec *bucket_at(const GlobIndex *index, const char *gram) {
    uint32_t key = load16(gram) | (uint32_t)(uint8_t)gram[2] << 16;
    return &index->buckets[(key * 0x9e3779b1U) >> (32 - index->bucket_bits)];
}

// The emptiest bucket that can hold the glob, which steers clear of what many globs share.
static IndexVec *choose_bucket(GlobIndex *index, const Glob *glob) {
    IndexVec *best = NULL;
    size_t run = 0;
    for (const char *at = glob->pattern; *at; at++) {
        bool is_special = glob->kind != GLOB_EXACT && strchr("*?[\\", *at);
        // Where a set or an escape ends is for fnmatch to say.
        if (is_special && *at != '*' && *at != '?')
            break;
        run = is_special ? 0 : run + 1;
        IndexVec *bucket = run >= GRAM ? bucket_at(index, at - (GRAM - 1)) : NULL;
        if (bucket && (!best || bucket->count <= best->count))
            best = bucket;
    }
    return best ? best : &index->unindexed;
}

GlobIndex glob_index_build(Task *task, GlobVec globs) {
    GlobIndex index = {globs};
    if (globs.count > FEW_GLOBS) {
        uint64_t count = min_u64(power_of_two_above(8 * globs.count), 1 << MAX_BUCKET_BITS);
        index.bucket_bits = (unsigned)__builtin_ctzll(count);
        index.buckets = NEW_ARRAY(task, IndexVec, count);
    }
    for (uint32_t i = 0; i < globs.count; i++) {
        IndexVec *bucket =
            index.buckets ? choose_bucket(&index, &globs.items[i]) : &index.unindexed;
        VEC_PUSH(task, *bucket, i);
    }
    return index;
}

// Returns `end` if nothing in the bucket matches.
static uint32_t try_bucket(const GlobIndex *index, const IndexVec *bucket, const char *name,
                           uint32_t first, uint32_t end) {
    for (size_t i = 0; i < bucket->count && bucket->items[i] < end; i++)
        if (bucket->items[i] >= first && glob_match(&index->globs.items[bucket->items[i]], name))
            return bucket->items[i];
    return end;
}

uint32_t glob_index_find_in(const GlobIndex *index, Str name, uint32_t first, uint32_t end) {
    uint32_t best = end;
    if (index->buckets)
        for (size_t i = 0; i + GRAM <= name.size; i++)
            best = try_bucket(index, bucket_at(index, name.data + i), name.data, first, best);
    best = try_bucket(index, &index->unindexed, name.data, first, best);
    return best == end ? GLOB_NO_MATCH : best;
}
