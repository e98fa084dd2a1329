// One copy of each string and constant.
#pragma once

#include "model/link.h"

// Replaces the mergeable members of an output section by one synthetic section for each kind,
// which stands where the first of its kind stood.
void merge_group_members(Task *task, Link *link, OutputSection *output);

// Gives each piece its offset and each of those sections its size.
void merge_pieces(Task *task, Link *link);
