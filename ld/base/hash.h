// The hash function of the linker's own tables. Those in the output use the ABI's functions.
#pragma once

#include "base/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_of(Str key) {
    return XXH3_64bits(key.data, key.size);
}
