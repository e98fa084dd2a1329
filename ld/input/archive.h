// Archives: GNU, BSD and thin.
#pragma once

#include "model/link.h"

// One Input per member, in order. A member of a thin archive has a path and no bytes yet.
InputVec archive_members(Task *task, const InputFile *archive);

// The walk from one header to the next is serial, and would spend its time on page faults and cache
// misses. Threads can take those first, each for the members that the index puts in [start, end).
void archive_touch_members(Str archive, size_t start, size_t end);
