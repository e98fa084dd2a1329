// One walk over the statements, which moves dot and gives everything its address.
#pragma once

#include "model/link.h"

// Returns a digest of all the values that it set. Faults count only if it `reports`.
uint64_t walk_statements(Task *task, Link *link, bool reports);
