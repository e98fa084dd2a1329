// Which sections --icf may fold.
#pragma once

#include "model/link.h"

// In input order.
SectionVec icf_candidates(Task *task, const Link *link);
