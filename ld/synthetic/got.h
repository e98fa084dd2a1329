// The global offset table: one 8-byte slot per symbol, and no header.
#pragma once

#include "model/link.h"

// The pass that gives slots to the globals with SYMBOL_NEEDS_GOT, and then to the locals that
// Link.local_got_uses names.
void assign_got(Task *task, Link *link);

// The address that a word holds, before any load address is added.
uint64_t dyn_reloc_value(const DynReloc *word);
