// Finds the globs that match a name without trying them all.
//
// A name that matches a glob holds every run of literal characters in it. So each glob is filed
// under a gram, a few such characters in a row, and a name tries only the globs filed under its
// own grams. The gram is the one that the fewest other globs have: mangled names share long
// prefixes and a small vocabulary, and some globs start with a wildcard.
#include "base/glob_index.h"

enum { FEW_GLOBS = 8, FEW_SHARERS = 4, MAX_BUCKET_BITS = 20 };

// Fewer names hold a longer gram. The short ones serve globs that have no long one of their own.
static const uint8_t gram_sizes[] = {8, 5, 3, 2};

typedef struct GlobFiling {
    uint64_t gram;
    uint32_t next;    // As in a bucket. A list is in the order of the globs.
    uint32_t sharers; // About how many globs hold this gram.
} Filing;

// The last 8 characters that were read, of which the last `size` are wanted.
static uint64_t gram_of(uint64_t window, unsigned size) {
    return window << (64 - 8 * size);
}

static uint32_t *bucket_of(const GlobIndex *index, uint64_t gram) {
    return &index->buckets[((gram ^ gram >> 32) * 0x9e3779b97f4a7c15) >> (64 - index->bucket_bits)];
}

// Adds `step` to the bucket of each gram of the glob, and returns the gram whose bucket holds
// least; 0 if there is none.
static uint64_t visit_grams(const GlobIndex *index, const Glob *glob, unsigned size,
                            uint32_t step) {
    uint64_t window = 0, rarest = 0;
    size_t run = 0;
    const char *at = glob->pattern;
    while (*at) {
        int c = glob->kind == GLOB_EXACT ? (uint8_t)*at++ : glob_next(&at);
        if (c == GLOB_UNCLOSED)
            break;
        run = c == GLOB_WILDCARD ? 0 : run + 1;
        window = window << 8 | (uint8_t)c;
        if (run < size)
            continue;
        uint64_t gram = gram_of(window, size);
        *bucket_of(index, gram) += step;
        if (!rarest || *bucket_of(index, gram) <= *bucket_of(index, rarest))
            rarest = gram;
    }
    return rarest;
}

static bool is_well_filed(const Filing *filing) {
    return filing->gram && filing->sharers <= FEW_SHARERS;
}

// A glob gives up a longer gram for one of this size if far fewer globs share that. The buckets
// serve as counters meanwhile.
static void choose_grams(GlobIndex *index, unsigned size) {
    const GlobVec *globs = &index->globs;
    for (size_t i = 0; i < globs->count; i++)
        if (!is_well_filed(&index->filings[i]))
            visit_grams(index, &globs->items[i], size, 1);
    for (size_t i = 0; i < globs->count; i++) {
        Filing *filing = &index->filings[i];
        uint64_t gram = is_well_filed(filing) ? 0 : visit_grams(index, &globs->items[i], size, 0);
        if (gram && (!filing->gram || *bucket_of(index, gram) < filing->sharers / 2)) {
            *filing = (Filing){gram, .sharers = *bucket_of(index, gram)};
            index->gram_sizes |= 1U << size;
        }
    }
    memset(index->buckets, 0, sizeof *index->buckets << index->bucket_bits);
}

GlobIndex glob_index_build(Task *task, GlobVec globs) {
    GlobIndex index = {globs, .filings = NEW_ARRAY(task, Filing, globs.count)};
    if (globs.count > FEW_GLOBS) {
        uint64_t count = min_u64(power_of_two_above(64 * globs.count), 1 << MAX_BUCKET_BITS);
        index.bucket_bits = (unsigned)__builtin_ctzll(count);
        index.buckets = NEW_ARRAY(task, uint32_t, count);
        for (size_t i = 0; i < COUNT(gram_sizes); i++)
            choose_grams(&index, gram_sizes[i]);
    }
    for (uint32_t i = 0; i < globs.count; i++)
        if (!index.filings[i].gram)
            VEC_PUSH(task, index.unindexed, i);
    for (uint32_t i = (uint32_t)globs.count; i > 0; i--) {
        Filing *filing = &index.filings[i - 1];
        if (filing->gram) {
            filing->next = *bucket_of(&index, filing->gram);
            *bucket_of(&index, filing->gram) = i;
        }
    }
    return index;
}

// Returns `end` if no glob with grams of this size matches.
static uint32_t try_grams(const GlobIndex *index, Str name, unsigned size, uint32_t first,
                          uint32_t end) {
    uint64_t window = 0;
    for (size_t i = 0; i < name.size; i++) {
        window = window << 8 | (uint8_t)name.data[i];
        uint64_t gram = gram_of(window, size);
        for (uint32_t at = *bucket_of(index, gram); at && at <= end;
             at = index->filings[at - 1].next)
            if (at > first && index->filings[at - 1].gram == gram &&
                glob_match(&index->globs.items[at - 1], name.data))
                end = at - 1;
    }
    return end;
}

uint32_t glob_index_find_in(const GlobIndex *index, Str name, uint32_t first, uint32_t end) {
    uint32_t best = end;
    for (size_t i = 0; i < COUNT(gram_sizes); i++)
        if (index->gram_sizes & 1U << gram_sizes[i])
            best = try_grams(index, name, gram_sizes[i], first, best);
    VEC_EACH (at, index->unindexed) {
        if (*at >= best)
            break;
        if (*at >= first && glob_match(&index->globs.items[*at], name.data))
            best = *at;
    }
    return best == end ? GLOB_NO_MATCH : best;
}
