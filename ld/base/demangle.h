// C++ names as people write them.
#pragma once

#include "base/arena.h"

// Returns `name` itself if it is not a mangled name. A descriptor's ".kd" is kept.
const char *demangle(Task *task, const char *name);
