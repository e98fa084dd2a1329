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
};
