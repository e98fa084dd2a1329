// Version scripts, dynamic lists and --exclude-libs, applied to symbols.
#pragma once

#include "model/link.h"

// The version index of the first named node. The others follow in order.
enum { FIRST_NAMED_VERSION = VER_NDX_GLOBAL + 1, MAX_VERSION = 0x7fff };

// Sets the version of each definition, marks those that a dynamic list names, and takes "@version"
// off names.
void assign_versions(Task *task, Link *link);
