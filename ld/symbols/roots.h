// The names that options and scripts ask for. They load lazy files and survive --gc-sections.
#pragma once

#include "model/link.h"

// Before any file is loaded: -u and EXTERN.
void roots_add_early(Task *task, Link *link);

// After the last: the entry point, --undefined-glob, --wrap and what script expressions use.
void roots_add_late(Task *task, Link *link);
