// The message hook that keeps a copy of each message.
#include "amdgpu-ld/log.h"

#include "base/bytes.h"

#include <stdlib.h>

// The list doubles whenever its count reaches a power of two, so it needs no field for its room.
static bool make_room(amdgpu_ld_log *log) {
    if (log->count && !is_power_of_two(log->count))
        return true;
    void *grown =
        realloc((void *)log->messages, max_u64(2 * log->count, 1) * sizeof *log->messages);
    if (grown)
        log->messages = (amdgpu_ld_message **)grown;
    return grown;
}

void amdgpu_ld_log_add(void *user, const amdgpu_ld_message *message) {
    amdgpu_ld_log *log = user;
    size_t id_size = strlen(message->id) + 1, text_size = strlen(message->text) + 1;
    amdgpu_ld_message *copy = make_room(log) ? malloc(sizeof *copy + id_size + text_size) : NULL;
    if (!copy) {
        log->lost++;
        return;
    }
    char *strings = (char *)(copy + 1);
    *copy = *message;
    copy->id = memcpy(strings, message->id, id_size);
    copy->text = memcpy(strings + id_size, message->text, text_size);
    log->messages[log->count++] = copy;
}

void amdgpu_ld_log_clear(amdgpu_ld_log *log) {
    for (size_t i = 0; i < log->count; i++)
        free(log->messages[i]);
    free((void *)log->messages);
    *log = (amdgpu_ld_log){0};
}
