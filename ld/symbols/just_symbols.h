// --just-symbols
#pragma once

#include "model/link.h"

// Puts an input for each such file in front of all the others.
void read_symbol_files(Task *task, Link *link);
