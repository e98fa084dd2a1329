// The command's way to compile bitcode. Each platform defines it once.
#pragma once

#include "input/bitcode.h"

extern const struct LtoHost lto_host;
