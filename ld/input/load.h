// The first pass.
#pragma once

#include "model/link.h"

// Sets script, inputs, files_read and output_path.
void read_inputs(Task *task, Link *link);

// No name or byte of an input may be used after this.
void release_inputs(Task *task, Link *link);
