// The sections that the linker makes, while they are still empty.
#pragma once

#include "model/link.h"

// Sets `synthetic`, so that scripts can place these sections like any others.
void create_synthetic(Task *task, Link *link);
