// Which LLVM made a bitcode file, read without LLVM's help.
#pragma once

#include "model/file.h"

typedef struct {
    const InputFile *file;
    const char *label; // "LLVM 22.1.8"
    unsigned major;    // 0 if the file does not say.
} Producer;

Producer producer_of(Task *task, const InputFile *file);
