// Inputs under --format=binary.
#pragma once

#include "model/file.h"

// Replaces the file's bytes by those of an object that holds them.
void raw_wrap(Task *task, InputFile *file);
