// One run of the command: arguments in, messages out, and an exit status.
#pragma once

#include "driver/handle.h"

typedef struct {
    amdgpu_ld *ld;
    bool is_lld;       // The command was run under one of lld's names.
    bool is_host_link; // It was, and the link is the real lld's to do.
    bool has_arguments, has_lost_output;
} Invocation;

// Makes the handle and gives it the arguments. Exits if there is no memory for that.
void command_start(Invocation *invocation, int argc, char **argv);
// Frees the handle and returns the exit status.
int command_finish(Invocation *invocation, amdgpu_ld_status status);

// For what goes wrong outside the library.
void command_error(const char *format, ...) PRINTF_LIKE(1);
