// Which script rule takes each section.
#pragma once

#include "model/link.h"

// Sets `rule` and `is_kept`, and discards what /DISCARD/ takes. Before marking: KEEP gives roots.
void match_sections(Task *task, Link *link);

// The name of the output section that `section` goes to. For an orphan, which no rule takes, that
// is its own name, less any suffix that only -ffunction-sections and the like gave it.
const char *match_output_name(const Link *link, const Section *section);
