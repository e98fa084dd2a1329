// .dynamic.
#pragma once

#include "model/link.h"

// Decides which shared inputs are needed, and returns the start of .dynstr with their names.
Buffer dynamic_strings(Task *task, Link *link);

// Once it is known which sections stay.
void size_dynamic(Task *task, Link *link);
