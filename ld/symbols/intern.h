// From the names in files to Symbols. Each name is hashed here, once.
#pragma once

#include "model/link.h"

// For all the inputs, in parallel.
void intern_inputs(Task *task, Link *link);

// For a file that was parsed later.
void intern_file(Task *task, Link *link, InputFile *file);
