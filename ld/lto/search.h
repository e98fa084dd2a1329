// Finding an LLVM that can read the bitcode.
#pragma once

#include "input/bitcode_peek.h"

typedef struct {
    const char *library; // The path of an LLVMgold.so, a libLLVM or a libLTO.
    const char *liblto;  // The same LLVM's libLTO, if there is one beside a libLLVM.
    const char *reason;  // Why this one, for --verbose.
} FoundLlvm;

// Fails if there is none that is new enough.
FoundLlvm lto_search(Task *task, const Config *config, Producer newest);

// Adds the note that says what to install.
void lto_search_advise(Task *task, Producer newest);
