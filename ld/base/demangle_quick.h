// The commonest C++ names, several times quicker than libiberty and in exactly its spelling.
#pragma once

#include "base/str.h"

// Returns the size written to `to`, or 0 for a name that needs the full demangler or more room.
size_t demangle_quick(const char *mangled, char *to, size_t room);
