// What is behind the public handle. The commands, which are built with the library, may look.
#pragma once

#include "driver/args.h"
#include "driver/messages.h"
#include "model/link.h"

struct amdgpu_ld {
    Job job;
    Task task;
    const struct LtoHost *lto;

    // Forgotten by a reset.
    Config config;
    ArgParser parser;
    MessageSink sink;
    amdgpu_ld_status status;
    bool has_linked;
    Link *link; // Null until the passes start.
};

struct amdgpu_ld_input {
    amdgpu_ld *owner; // Of its memory.
    const struct Prepared *prepared;
};

// Runs `fn` as a public function does: no failure unwinds past it, errors reach the hook, and a
// failure is sticky. `ld` may be null.
amdgpu_ld_status handle_run(amdgpu_ld *ld, TaskFn *fn, void *arg);
