// Response files as Windows programs write them.
#pragma once

#include "base/vec.h"

// `bytes` is UTF-8, or UTF-16 with a byte order mark. `path` stands for it in messages.
TextVec response_split_windows(Task *task, const char *path, Str bytes);
