// The part of check_loadable that looks at each kernel.
#pragma once

#include "amdgpu/gpu.h"

void check_launchable(Task *task, Link *link);
