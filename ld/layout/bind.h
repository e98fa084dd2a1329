// The part of binding script symbols that waits for addresses. The passes are in passes.h.
#pragma once

#include "model/link.h"

// Gives the late symbols the values that the last walk over the script left.
void complete_late_symbols(Task *task, Link *link);
