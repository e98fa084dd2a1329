// Reads an object without its large sections, which stay on disk until they are needed.
#pragma once

#include "model/file.h"

// Sets the file's bytes from its path. If it is an object with sections of code or debug
// information that are larger than `least_size`, those are left out, and file->deferred says where
// they are.
void deferred_read(Task *task, InputFile *file, uint64_t least_size);
