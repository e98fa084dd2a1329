// Identical code folding.
#pragma once

#include "model/link.h"

// Under --icf, marks each section that equals an earlier one SECTION_FOLDED, with that one as its
// parent. After mark_live.
void fold_sections(Task *task, Link *link);
