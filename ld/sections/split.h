// Cutting sections into the pieces that live and die singly.
#pragma once

#include "model/link.h"

enum { MOST_BYTES_SPLIT_LATE = 1 << 20 };

// Inflates compressed sections, and sets the pieces of mergeable and .eh_frame sections.
//
// The pieces of an unloaded section cannot die. Up to MOST_BYTES_SPLIT_LATE it is as a rule only
// checked here, and the merge cuts it with split_late, so that debug strings come through the cache
// once. Until then its `pieces` are null.
void split_sections(Task *task, Link *link);
void split_late(Task *task, Section *section);
