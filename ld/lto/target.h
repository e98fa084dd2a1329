// The processor that bitcode is compiled for.
#pragma once

#include "model/link.h"

// Adds the options that name it, unless the command line has them. Null if none is known.
// `first` is the first file that LLVM is to read.
const Processor *lto_target_choose(Task *task, const Link *link, const InputFile *first,
                                   TextVec *options);

// Reports a file that was made for the host, or for another processor.
void lto_target_check(Task *task, const Config *config, const InputFile *file,
                      const Processor *processor);
