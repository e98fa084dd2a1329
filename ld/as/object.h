// The relocatable object.
#pragma once

#include "as/state.h"

// Returns the bytes of the object file, in the arena.
Str write_object(Assembler *as);
