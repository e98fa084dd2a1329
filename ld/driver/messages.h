// Handing messages to the caller's hook, as the options about messages say.
#pragma once

#include "base/diag.h"
#include "model/config.h"

typedef struct {
    const Config *config;
    size_t error_count;
} Courier;

// Delivers the task's messages. Returns false if there has been an error.
bool courier_deliver(Courier *courier, Task *task);

// Needs no memory.
void courier_send(const Job *job, amdgpu_ld_level level, const char *id, const char *text);
