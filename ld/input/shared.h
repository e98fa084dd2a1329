// Shared objects as inputs: they only promise symbols.
#pragma once

#include "model/file.h"

// `default_soname` stands in if the file has no DT_SONAME.
void shared_parse(Task *task, InputFile *file, const char *default_soname);
