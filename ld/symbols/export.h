// What the loader gets to see, and what it may replace.
#pragma once

#include "model/link.h"

// Sets SYMBOL_EXPORTED and SYMBOL_PREEMPTIBLE, and `listed`.
void export_symbols(Task *task, Link *link);

// The same decision for one symbol that export_symbols cannot make it for: a section's __start_ or
// __stop_, or a definition in bitcode.
void export_symbol(const Link *link, Symbol *symbol);

// Whether the symbol belongs in Link.listed.
static inline bool export_may_list(const Symbol *symbol) {
    return symbol_is_defined(symbol) || symbol_has(symbol, SYMBOL_IN_OBJECT);
}
