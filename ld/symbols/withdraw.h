// Assignments that the layout will never run.
#pragma once

#include "model/link.h"

// Takes those in output sections that are left out off `assignments`. A symbol that has no other
// is again what the inputs made it. Before marking, which must see the inputs' definition.
void withdraw_assignments(Task *task, Link *link);
