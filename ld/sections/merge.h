// Merges equal strings and constants.
#pragma once

#include "model/link.h"

// Replaces the mergeable members of an output section by one synthetic section for each kind,
// which stands where the first of its kind stood.
void merge_group_members(Task *task, Link *link, OutputSection *output);

// The pass that fills those sections, and gives each piece its offset there.
void merge_strings(Task *task, Link *link);
