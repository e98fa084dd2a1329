// Making output sections.
#pragma once

#include "model/link.h"

// A statement that holds a new, empty output section. It is in no list yet.
Statement *plan_output(Task *task, Link *link, const char *name);

// Appends to the section's last list of members, making one if need be.
void plan_add_member(Task *task, OutputSection *output, Section *section);

// Sets type, flags, alignment and entry size from the members.
void plan_describe(Task *task, const Link *link, OutputSection *output);
