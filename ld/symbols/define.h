// The symbols that no input defines outright.
#pragma once

#include "model/link.h"

// Applies --wrap and declares script symbols; in a final link also sets commons and reserved.
void define_symbols(Task *task, Link *link);
