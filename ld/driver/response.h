// Response files: arguments separated by white space, with the quotes and backslashes of GNU tools.
#pragma once

#include "base/source.h"
#include "base/vec.h"

// The arguments are new strings. Fails if a quote is left open.
TextVec response_split(Task *task, const Source *source);
