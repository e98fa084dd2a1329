// The quick way through the relocations of debug sections.
#pragma once

#include "output/relocate.h"

// The pass that fills InputFile.debug_targets, once addresses are final.
void locate_debug_targets(Task *task, Link *link);

// Applies the RELA records from `index` on to the range's bytes at `to`. Returns the index of the
// first record that it leaves to the general code, which also reports any faulty one.
size_t debug_apply_relocs(const Link *link, const SectionRange *range, size_t index, char *to);
