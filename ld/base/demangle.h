// C++ names as people write them.
#pragma once

#include "base/buffer.h"

// Returns `name` itself if it is not a mangled name. A descriptor's ".kd" is kept.
const char *demangle(Task *task, const char *name);

// Appends the same as printable text, with no copy in between.
void demangle_into(Task *task, Buffer *buffer, const char *name);
