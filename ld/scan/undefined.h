// References that nothing in the link satisfies.
#pragma once

#include "model/link.h"

// A relocation whose symbol is undefined, or lies in a section that was dropped.
typedef struct {
    const Section *section;
    uint32_t index;        // Of its record.
    bool needs_definition; // Options would leave the symbol to the loader, which cannot fill this.
} BadReference;

typedef VEC(BadReference) BadReferenceVec;

// What a reference to this undefined symbol calls for.
Policy undefined_policy(const Link *link, const Symbol *symbol);

// Code builds an address from two 32-bit halves, which are one reference to whoever wrote it.
bool reloc_is_second_half(Task *task, const Section *section, size_t index);

// One message per symbol, with its first few references and the likely cause; then those of shared
// inputs. Lists the names in link->undefined_names.
void undefined_report(Task *task, Link *link, BadReferenceVec references);

// Adds to link->undefined_names, unless `listed` shows that the name is there.
void undefined_list_name(Task *task, Link *link, StrMap *listed, Str name);
