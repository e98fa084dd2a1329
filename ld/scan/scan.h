// What the relocations of loaded sections need, and whether they can be met at all.
#pragma once

#include "model/link.h"

// Reports undefined symbols and impossible relocations; sets the GOT and the lists of words.
void scan_relocations(Task *task, Link *link);
