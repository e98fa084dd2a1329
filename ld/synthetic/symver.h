// .gnu.version, .gnu.version_d and .gnu.version_r.
#pragma once

#include "model/link.h"

// Fills the three, or leaves them empty if no symbol needs them. dynsyms[i] has index i + 1.
// Names are added to `strings`, which is the start of .dynstr.
void size_symbol_versions(Task *task, Link *link, Symbol *const *dynsyms, size_t count,
                          Buffer *strings);
