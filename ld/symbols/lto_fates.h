// What the compiler must keep of the bitcode, and what it may inline and drop.
#pragma once

#include "model/link.h"

// Sets the fate of each symbol of the loaded bitcode `files`.
void lto_decide_fates(Task *task, Link *link, FileVec files);
