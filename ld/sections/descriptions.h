// A section with SHF_LINK_ORDER, such as .stack_sizes, describes another one and shares its fate.
#pragma once

#include "model/link.h"

// Lists of the sections that describe each section. Both arrays go by ordinal, and are null if the
// link has no such section.
typedef struct {
    Section **first, **next;
} Descriptions;

Descriptions descriptions_index(Task *task, const Link *link);

static inline Section *descriptions_first(Descriptions index, const Section *section) {
    return index.first && section_is_input(section) ? index.first[section->ordinal] : NULL;
}

// Discards each live section that describes one that is not live, directly or through others.
void descriptions_drop(Task *task, const Link *link, Descriptions index);
