// Definitions that the linker makes itself.
#pragma once

#include "model/link.h"

// Gives each common symbol a section.
void allocate_commons(Task *task, Link *link);

// Makes `symbol` an untyped global at `value` in `section`, or the constant `value` if that is
// null. A stricter visibility that an object asked for stays.
void define_symbol(Task *task, Link *link, Symbol *symbol, Section *section, uint64_t value,
                   unsigned visibility);
