// What the loader gets to see, and what it may replace.
#pragma once

#include "model/link.h"

// Sets versions, SYMBOL_EXPORTED and SYMBOL_PREEMPTIBLE, and `listed`.
void export_symbols(Task *task, Link *link);

// Decides again for a symbol whose definition came later.
void export_symbol(const Link *link, Symbol *symbol);
