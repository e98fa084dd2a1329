// Names that the linker defines for whoever refers to them.
#pragma once

#include "model/link.h"

// Those with fixed names, such as _end and __init_array_start.
void define_reserved_symbols(Task *task, Link *link);

// __start_NAME and __stop_NAME, for each output section that marking has left.
void define_section_bounds(Task *task, Link *link);

// NAME if `name` is __start_NAME or __stop_NAME, else null.
static inline const char *reserved_bounded_section(const char *name) {
    const char *section = text_after(name, "__start_");
    return section ? section : text_after(name, "__stop_");
}

// Gives all of them their values from the layout as it stands.
void reserved_place(Link *link);
