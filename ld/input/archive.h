// Archives: GNU, BSD and thin.
#pragma once

#include "model/link.h"

// The members of a thin archive have a path but no bytes.
InputVec archive_open(Task *task, const InputFile *file);
