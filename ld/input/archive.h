// Archives: GNU, BSD and thin.
#pragma once

#include "model/link.h"

// One Input per member, in order. A member of a thin archive has a path and no bytes yet.
InputVec archive_members(Task *task, const InputFile *archive);
