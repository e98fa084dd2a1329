// .dynsym and .dynstr.
#pragma once

#include "model/link.h"

// Gives exported symbols their indices, and sizes the two tables and those that go with them.
// `strings` is the start of .dynstr.
void size_dynamic_symbols(Task *task, Link *link, Buffer *strings);
