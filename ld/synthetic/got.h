// The global offset table: one 8-byte slot per symbol, and no header.
#pragma once

#include "model/link.h"

// From any thread. The slot's number comes later.
static inline void got_request_slot(Symbol *symbol) {
    __atomic_store_n(&symbol->got_slot, 1, __ATOMIC_RELAXED);
}

// For the globals that were requested, then for the locals that `local_uses` name.
void got_assign_slots(Task *task, Link *link, const DynRelocLists *local_uses);

// The address that a word holds, before any load address is added.
uint64_t dyn_reloc_value(const DynReloc *word);
