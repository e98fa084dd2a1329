// The first pass.
#pragma once

#include "model/link.h"

// Sets script, inputs, files_read and output_path.
void read_inputs(Task *task, Link *link);
