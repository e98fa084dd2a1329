// Cutting the loaded files into work for parallel loops.
#pragma once

#include "model/link.h"

enum { SYMBOLS_PER_RANGE = 4096 };

// Sets section_ranges, symbol_ranges, the totals and each section's ordinal.
void index_files(Task *task, Link *link);
