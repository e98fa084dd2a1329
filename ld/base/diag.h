// Errors, warnings and requested text are records, which wait in their task for the driver.
//
// An `id` is a row of message_ids.h. A text gives the place, the cause with its numbers and,
// in a note, the remedy. Control characters in it are escaped, so it may hold any user's name.
#pragma once

#include "base/buffer.h"
#include "base/message_ids.h"

// A place in an input, as a message spells it. explain/source.c adds the source line on delivery.
struct MessagePlace {
    MessagePlace *next;
    const char *text;
    const struct Section *section;
    uint64_t offset;
};

struct Message {
    Message *next;
    MessagePlace *places; // The latest first.
    amdgpu_ld_level level;
    MessageId id;
    Buffer text;
    size_t item;
};

// Records and returns; the link stops when the pass ends.
COLD void diag_error(Task *task, MessageId id, const char *format, ...) PRINTF_LIKE(3);
// Records and unwinds.
COLD _Noreturn void diag_fail(Task *task, MessageId id, const char *format, ...) PRINTF_LIKE(3);
COLD void diag_warn(Task *task, MessageId id, const char *format, ...) PRINTF_LIKE(3);

// Adds a ">>> " line to the task's latest message.
COLD void diag_note(Task *task, const char *format, ...) PRINTF_LIKE(2);

// Whether this task alone has passed the error limit, so that nothing more of it will be shown.
static inline bool diag_is_full(const Task *task) {
    return task->job->error_limit && task->error_count > task->job->error_limit;
}

// From then on the arguments are not even evaluated, since labels take memory too.
#define diag_error(task, ...)                                                                      \
    (diag_is_full(task) ? (void)(task)->error_count++ : diag_error(task, __VA_ARGS__))
#define diag_warn(task, ...) (diag_is_full(task) ? (void)0 : diag_warn(task, __VA_ARGS__))
#define diag_note(task, ...) (diag_is_full(task) ? (void)0 : diag_note(task, __VA_ARGS__))

// Says that `text` stands for this place in the next message or note. Returns `text`.
const char *diag_place(Task *task, const char *text, const struct Section *section,
                       uint64_t offset);

// Output that the user asked for, as it is: whole lines. It takes the buffer over.
void diag_text(Task *task, MessageId id, Buffer text);

// The text for an errno value.
const char *diag_strerror(Task *task, int error);

// Removes and returns the task's messages, oldest first.
Message *diag_take(Task *task);
void diag_append(Task *task, Message *message);
