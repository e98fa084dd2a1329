// A target is one of the parsers. It picks out the piece of a case that is to be damaged.
#pragma once

#include "case.h"

#include <elf.h>

typedef struct {
    const char *name;
    bool (*reads)(const Case *test, const Part *part);
    const char *section; // Only this section of an object, if not null.
} FuzzTarget;

// Ends with a null name.
extern const FuzzTarget fuzz_targets[];

bool target_applies(const FuzzTarget *target, Str bytes);
// The first part from `start` on, going round, that the target reads; or null.
const Part *target_pick(const FuzzTarget *target, const Case *test, size_t start);

// The offset of a section's header, or 0 if that or its contents are not within the file.
size_t section_header(Str elf, size_t index, Elf64_Shdr *section);
// The index of the section, or 0.
size_t find_section(Str elf, const char *name);
