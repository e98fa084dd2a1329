// What the relocations of loaded sections need, and whether they can be met at all.
#pragma once

#include "model/link.h"

// Reports undefined symbols and impossible relocations. Notes which symbols need a GOT slot, and
// which words the loader must complete.
void scan_relocations(Task *task, Link *link);
