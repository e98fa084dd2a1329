// Where output sections go when no script says.
#pragma once

#include "model/link.h"

// Sets `rank`, `is_relro` and `start` from the section's name, type and flags.
void rank_output(const Link *link, OutputSection *output);

// Without SECTIONS: all output sections by rank, then the other commands.
void rank_sort_all(Link *link);

// With SECTIONS: moves each orphan, from the end of the statements, next to the section most like
// it.
void rank_place_orphans(Task *task, Link *link);
