// The global offset table: one 8-byte slot per symbol, and no header.
#pragma once

#include "model/link.h"

// For the globals marked SYMBOL_NEEDS_GOT, then for the locals that `local_uses` name.
void got_assign_slots(Task *task, Link *link, const WordLists *local_uses);

// The address that a word holds, before any load address is added.
uint64_t word_value(const Word *word);
