// Random linker scripts that parse, since damaged text seldom gets as far as the layout.
#pragma once

#include "base/str.h"

// The text lasts until the next call.
Str random_script(unsigned seed);
