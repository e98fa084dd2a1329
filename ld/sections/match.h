// Which script rule takes each section.
#pragma once

#include "model/link.h"

// Sets `rule` and `is_kept`, and discards what /DISCARD/ takes. Before marking: KEEP gives roots.
void match_sections(Task *task, Link *link);
