// Recording messages.
#include "base/diag.h"

void diag_append(Task *task, Message *message) {
    message->next = NULL;
    *(task->last_message ? &task->last_message->next : &task->first_message) = message;
    task->last_message = message;
    task->error_count += message->level == AMDGPU_LD_ERROR;
}

static void add_formatted(Task *task, Buffer *text, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

static void add_formatted(Task *task, Buffer *text, const char *format, va_list args) {
    Buffer raw = {0};
    buffer_vprintf(task, &raw, format, args);
    buffer_add_printable(task, text, buffer_str(&raw));
}

static void record(Task *task, amdgpu_ld_level level, const char *id, Buffer text) {
    Message *message = NEW(task, Message);
    *message = (Message){.level = level, .id = id, .text = text, .item = task->item};
    buffer_text(task, &message->text);
    diag_append(task, message);
}

// A va_list can be forwarded only from inside the variadic function.
#define RECORD_FORMATTED(task, level, id, format)                                                  \
    do {                                                                                           \
        Buffer text = {0};                                                                         \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        add_formatted(task, &text, format, args);                                                  \
        va_end(args);                                                                              \
        record(task, level, id, text);                                                             \
    } while (0)

void diag_error(Task *task, const char *id, const char *format, ...) {
    RECORD_FORMATTED(task, AMDGPU_LD_ERROR, id, format);
}

void diag_fail(Task *task, const char *id, const char *format, ...) {
    RECORD_FORMATTED(task, AMDGPU_LD_ERROR, id, format);
    task_unwind(task);
}

void diag_warn(Task *task, const char *id, const char *format, ...) {
    RECORD_FORMATTED(task, AMDGPU_LD_WARNING, id, format);
}

void diag_note(Task *task, const char *format, ...) {
    // Built apart, so that the message stays terminated if memory runs out half way.
    Buffer line = {0};
    buffer_add_text(task, &line, "\n>>> ");
    va_list args;
    va_start(args, format);
    add_formatted(task, &line, format, args);
    va_end(args);

    Buffer *text = &task->last_message->text;
    VEC_RESERVE(task, *text, line.count + 1);
    buffer_add(task, text, line.items, line.count);
    buffer_text(task, text);
}

void diag_text(Task *task, const char *id, Buffer text) {
    if (text.count)
        record(task, AMDGPU_LD_TEXT, id, text);
}

const char *diag_strerror(Task *task, int error) {
    char room[128];
    return arena_copy(task, str_of(strerror_r(error, room, sizeof room)));
}

Message *diag_take(Task *task) {
    Message *messages = task->first_message;
    task->first_message = task->last_message = NULL;
    task->error_count = 0;
    return messages;
}
