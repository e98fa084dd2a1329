// Cuts sections into the pieces that are kept or dropped one by one.
#pragma once

#include "model/link.h"

// The pass that inflates compressed sections, and sets the pieces of mergeable and .eh_frame
// sections.
//
// Nothing looks at the pieces of a debug section before they are merged. So unless such a section
// is large, its `pieces` stay null until the merge calls split_into_pieces, and its strings come
// through the cache only once.
void split_sections(Task *task, Link *link);
// `bytes` are the section's, or a copy of them.
void split_into_pieces(Task *task, Section *section, Str bytes);

// The string at the start of `text`, with its terminator, which must be there. Each character has
// `unit` bytes.
Str first_string(Str text, size_t unit);
