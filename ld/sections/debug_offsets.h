// The quick way through the relocations of a debug section.
#pragma once

#include "sections/relocate.h"

// What a debug section holds for a dropped target.
uint64_t debug_tombstone(const Section *section);

// Applies RELA records from `index` on to the range's bytes at `to`, for a final link. Returns the
// index of the first that needs more care, which may be a faulty one.
size_t debug_apply_offsets(const SectionRange *range, size_t index, uint64_t tombstone, char *to);
