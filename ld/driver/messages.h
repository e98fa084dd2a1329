// Handing messages to the caller's hook, as the options about messages say.
#pragma once

#include "base/diag.h"
#include "explain/source.h"
#include "model/config.h"

typedef struct {
    const Config *config;
    size_t error_count;
    Sources sources;
    // One target of a device link leaves its messages in a list, for the outer link to deliver.
    bool holds_messages;
    Message *first_held, *last_held;
} MessageSink;

// Delivers the task's messages. Returns false if there has been an error.
bool sink_deliver(MessageSink *sink, Task *task);

// Needs no memory.
void message_send(const Job *job, amdgpu_ld_level level, MessageId id, const char *text);
