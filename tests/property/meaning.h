// Holds an output against the model that its objects were written from.
#pragma once

#include "program/program.h"

// Checks that exactly the right nodes are there, and that each of their fields reaches its target.
// Frees `output`.
void assert_meaning(const Program *program, Blob output, bool collected);
