// Records errors, warnings and requested text in the task that raises them.
#include "base/diag.h"

#include "system/system.h"

void diag_append(Task *task, Message *message) {
    message->next = NULL;
    *(task->last_message ? &task->last_message->next : &task->first_message) = message;
    task->last_message = message;
    task->error_count += message->level == AMDGPU_LD_ERROR;
}

const char *diag_place(Task *task, const char *text, const struct Section *section,
                       uint64_t offset) {
    MessagePlace *place = NEW(task, MessagePlace);
    *place = (MessagePlace){task->places, text, section, offset};
    task->places = place;
    return text;
}

static void take_places(Task *task, Message *message) {
    MessagePlace **end = &task->places;
    while (*end)
        end = &(*end)->next;
    *end = message->places;
    message->places = task->places;
    task->places = NULL;
}

static void record(Task *task, amdgpu_ld_level level, MessageId id, Buffer text) {
    Message *message = NEW(task, Message);
    *message = (Message){.level = level, .id = id, .text = text, .item = task->item};
    buffer_text(task, &message->text);
    diag_append(task, message);
}

static void record_printable(Task *task, amdgpu_ld_level level, MessageId id, Str raw) {
    Buffer text = {0};
    buffer_add_printable(task, &text, raw);
    record(task, level, id, text);
    take_places(task, task->last_message);
}

// The parentheses keep the macros of the same names away.
void(diag_error)(Task *task, MessageId id, const char *format, ...) {
    record_printable(task, AMDGPU_LD_ERROR, id, STR_FORMATTED(task, format));
}

void diag_fail(Task *task, MessageId id, const char *format, ...) {
    record_printable(task, AMDGPU_LD_ERROR, id, STR_FORMATTED(task, format));
    task_unwind(task);
}

void(diag_warn)(Task *task, MessageId id, const char *format, ...) {
    record_printable(task, AMDGPU_LD_WARNING, id, STR_FORMATTED(task, format));
}

void(diag_note)(Task *task, const char *format, ...) {
    // Built apart, so that the message stays terminated if memory runs out half way.
    Buffer line = {0};
    buffer_add_text(task, &line, "\n>>> ");
    buffer_add_printable(task, &line, STR_FORMATTED(task, format));

    Buffer *text = &task->last_message->text;
    VEC_RESERVE(task, *text, line.count + 1);
    buffer_add(task, text, line.items, line.count);
    take_places(task, task->last_message);
    buffer_text(task, text);
}

void diag_text(Task *task, MessageId id, Buffer text) {
    if (text.count)
        record(task, AMDGPU_LD_TEXT, id, text);
}

const char *diag_strerror(Task *task, int error) {
    char room[128];
    return arena_copy(task, str_of(system_error_text(error, room, sizeof room)));
}

Message *diag_take(Task *task) {
    Message *messages = task->first_message;
    task->first_message = task->last_message = NULL;
    task->places = NULL;
    task->error_count = 0;
    return messages;
}
