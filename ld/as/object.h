// The relocatable object.
#pragma once

#include "as/state.h"

// Its bytes, in the arena.
Str write_object(Assembler *as);
