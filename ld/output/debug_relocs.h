// The quick way through the relocations of debug sections.
#pragma once

#include "output/relocate.h"

// The pass that fills InputFile.debug_targets, once addresses are final.
void locate_debug_targets(Task *task, Link *link);

// Applies the RELA records of a debug section whose file has such a table, to the range's bytes at
// `to`. What is rare or faulty goes on to relocate_records.
void debug_apply_relocs(Task *task, const Link *link, const SectionRange *range, char *to);
