// Cutting the loaded files into work for parallel loops.
#pragma once

#include "model/link.h"

enum { SYMBOLS_PER_RUN = 4096 };

// Sets section_runs, symbol_runs, the totals and each section's ordinal.
void index_files(Task *task, Link *link);
