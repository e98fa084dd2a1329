// The two hash functions that the ELF ABI prescribes.
#pragma once

#include "base/str.h"

typedef struct {
    uint32_t gnu, sysv;
} NameHash;

// Quickest for many names at once.
void name_hash_all(const Str *names, size_t count, NameHash *hashes);
