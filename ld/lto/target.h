// The processor that bitcode is compiled for.
#pragma once

#include "model/link.h"

// Adds the options that name it, unless the command line has them. Null if none is known.
const Processor *lto_target_choose(Task *task, const Link *link, FileVec files, TextVec *options);

// Reports a file that was made for the host, or for another processor.
void lto_target_check(Task *task, const InputFile *file, const Processor *processor);
