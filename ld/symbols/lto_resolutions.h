// What the compiler must keep of the bitcode, and what it may inline and drop.
#pragma once

#include "model/link.h"

// Sets the resolution of each symbol of the loaded bitcode `files`.
void lto_decide_resolutions(Task *task, Link *link, FileVec files);
