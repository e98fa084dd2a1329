// A task's messages as text.
#pragma once

#include "../unit/fixture.h"

static inline const char *take_messages(Task *task) {
    Buffer text = {0};
    for (Message *message = diag_take(task); message; message = message->next)
        buffer_printf(task, &text, "%s\n", message->text.items);
    return buffer_text(task, &text);
}

static inline void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}
