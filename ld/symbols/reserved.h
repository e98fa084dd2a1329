// Names that the linker defines for whoever refers to them.
#pragma once

#include "model/link.h"

// Those with fixed names, such as _end and __init_array_start.
void reserved_declare(Task *task, Link *link);

// __start_NAME and __stop_NAME, once the output section is known to exist.
void reserved_declare_bounds(Task *task, Link *link, OutputSection *output);

// Gives all of them their values from the layout as it stands.
void reserved_place(Link *link);
