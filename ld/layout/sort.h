// The order of the members within an output section.
#pragma once

#include "model/link.h"

// SHF_LINK_ORDER sections follow the sections that they describe. After those have offsets.
// Returns whether anything moved.
bool sort_descriptions(Task *task, OutputSection *output);
