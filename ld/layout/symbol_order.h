// --symbol-ordering-file
#pragma once

#include "model/link.h"

// A rank for each section, by ordinal: higher comes first, and 0 is not listed.
// Warns of the names that order nothing.
_Atomic uint32_t *symbol_order_ranks(Task *task, Link *link);
