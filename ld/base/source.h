// Text files that people write, and places in them for messages.
#pragma once

#include "base/arena.h"
#include "base/message_ids.h"

typedef struct {
    const char *name;
    Str text;
    const struct Position *_Atomic *checkpoints; // Some positions, from the first message on.
} Source;

typedef struct {
    const Source *source;
    size_t offset;
} SourcePlace;

// Drops a UTF-8 byte order mark, and fails for UTF-16 or other text with NUL bytes.
const Source *source_new(Task *task, const char *name, Str bytes);

// The first is 1.
size_t source_line(Task *task, SourcePlace place);
// "name:line:column"
const char *source_place_label(Task *task, SourcePlace place);
// Adds the line and a caret to the task's latest message.
void source_show(Task *task, SourcePlace place);

// An error that starts with the place and ends with the line and a caret.
void source_error(Task *task, SourcePlace place, MessageId id, const char *format, ...)
    PRINTF_LIKE(4);
_Noreturn void source_fail(Task *task, SourcePlace place, MessageId id, const char *format, ...)
    PRINTF_LIKE(4);
