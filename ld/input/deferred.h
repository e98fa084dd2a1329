// Reads an object without its code, which stays on disk until it is needed.
#pragma once

#include "model/file.h"

// Sets the file's bytes from its path. If it is an object with a section of code that is larger
// than `least_size`, that section is left out, and file->deferred says where it is.
void deferred_read(Task *task, InputFile *file, uint64_t least_size);
