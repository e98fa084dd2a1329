// The first pass, which finds and reads the inputs, and its counterpart at the end.
#pragma once

#include "model/link.h"

// Sets script, inputs, files_read and output_path.
void read_inputs(Task *task, Link *link);

// Under --dependent-libraries, adds the libraries that the objects' .deplibs sections name.
void add_dependent_libraries(Task *task, Link *link);

// No name or byte of an input may be used after this.
void release_inputs(Task *task, Link *link);
