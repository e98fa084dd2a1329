// Lets a command map its inputs, which the library cannot risk.
#pragma once

#include "base/task.h"

// From now on the job maps large files. Should one be cut short or rewritten so that the process
// faults, `program` prints an error that names the file, and exits with 1.
void guard_mapped_files(Job *job, const char *program);
