// Copies a section's bytes and applies its relocations, in one visit.
#pragma once

#include "model/link.h"

// Bytes [start, end) of a section, and the relocations that lie in them.
typedef struct {
    const Section *section;
    uint64_t start, end;
    uint32_t first_reloc, end_reloc;
} SectionRange;

void relocate_range(Task *task, const Link *link, const SectionRange *range, char *to);
// Applies records [first, end) of the range, whose bytes are at `to` already.
void relocate_records(Task *task, const Link *link, const SectionRange *range, size_t first,
                      size_t end, char *to);

// What an unloaded section holds where it refers to something that was dropped. If no value is set,
// the field gets the addend.
OptionalNumber relocate_tombstone(const Link *link, const Section *section);
