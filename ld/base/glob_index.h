// Many globs at once: finds the first that matches a name without trying them all.
#pragma once

#include "base/glob.h"

#define GLOB_NO_MATCH UINT32_MAX

typedef struct {
    GlobVec globs;
    IndexVec unindexed;
    uint32_t *buckets;          // Each is 1 + the first glob of a list, or 0.
    struct GlobFiling *filings; // By glob.
    unsigned bucket_bits;
    unsigned gram_sizes; // A bit for each size in use.
} GlobIndex;

// Borrows the globs.
GlobIndex glob_index_build(Task *task, GlobVec globs);

// The least index in [first, end) whose glob matches, or GLOB_NO_MATCH. `name` is NUL-terminated.
uint32_t glob_index_find_in(const GlobIndex *index, Str name, uint32_t first, uint32_t end);

static inline uint32_t glob_index_find(const GlobIndex *index, Str name) {
    return glob_index_find_in(index, name, 0, GLOB_NO_MATCH);
}
