// What must be known of a bitcode file before LLVM is loaded, or what its plugin does not tell.
#pragma once

#include "model/file.h"

typedef struct {
    const InputFile *file;
    const char *label; // "LLVM 22.1.8"
    unsigned major;    // 0 if the file does not say.
} Producer;

Producer peek_producer(Task *task, const InputFile *file);

typedef struct {
    const char *triple;                // Null if the file does not say.
    VEC(const Processor *) processors; // Those that its functions were compiled for.
} BitcodeTarget;

BitcodeTarget peek_target(Task *task, const InputFile *file);
