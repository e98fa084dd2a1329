// A check, in builds without NDEBUG, that the bind phase has the last word on every symbol.
#pragma once

#include "model/link.h"

// Records each symbol's kind, section and export.
void freeze_symbols(Task *task, Link *link);

// Reports each symbol of which one of those has changed since.
void check_frozen_symbols(Task *task, Link *link);
