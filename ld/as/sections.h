// Finding sections and adding to them.
#pragma once

#include "as/state.h"

// The section of that name outside any group, made with what the name implies if it is new.
AsSection *section_named(Assembler *as, Str name, Place place);
// The same for a section that the assembler fills itself.
AsSection *section_special(Assembler *as, Str name, uint32_t type, uint64_t flags, Place place);

// Adds zeros and returns them, until the next addition; null in a section without contents.
char *section_grow(Assembler *as, AsSection *section, uint64_t size, Place place);
void section_add(Assembler *as, AsSection *section, const void *bytes, size_t size, Place place);
// Pads with zeros.
void section_align(Assembler *as, AsSection *section, uint64_t align, Place place);
