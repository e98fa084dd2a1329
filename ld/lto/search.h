// Finding an LLVM that can read the bitcode.
#pragma once

#include "lto/peek.h"

#include <sys/types.h>

// The path of an LLVMgold.so or a libLTO. Fails if there is none that is new enough.
const char *lto_search(Task *task, const Config *config, Producer newest, pid_t caller);

// Adds the note that says what to install.
void lto_search_advise(Task *task, Producer newest);
