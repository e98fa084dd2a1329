// The order of the members within an output section.
#pragma once

#include "model/link.h"

// By the script's SORT keywords, --sort-section, --symbol-ordering-file and constructor priority.
void sort_members(Task *task, Link *link);

// SHF_LINK_ORDER sections follow the sections that they describe. After those have offsets.
// Returns whether anything moved.
bool sort_descriptions(Task *task, OutputSection *output);
