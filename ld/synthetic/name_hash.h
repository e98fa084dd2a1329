// The two hash functions that the ELF ABI prescribes.
#pragma once

#include "base/str.h"

enum { NAME_HASH_LANES = 8 };

// Both hashes of up to NAME_HASH_LANES names at once.
void name_hash_many(const Str *names, size_t count, uint32_t *gnu, uint32_t *sysv);
