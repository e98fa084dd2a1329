// Reading an object without its code.
#pragma once

#include "model/link.h"

// Sets the file's bytes from its path, with a gap if it is an object whose code fills much of it.
void gap_read_around(Task *task, const Config *config, InputFile *file);

// For a parsed file with a gap: reads the code after all if a pass before the writer looks at it.
void gap_close_if_needed(Task *task, InputFile *file);
