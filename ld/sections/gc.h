// Which sections the output needs.
#pragma once

#include "model/link.h"

// Under --gc-sections, leaves what no root reaches as SECTION_UNREACHED. In any link, a section
// that describes a dropped one is dropped with it.
void mark_live(Task *task, Link *link);
