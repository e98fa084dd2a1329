// Looks message ids up in their table.
#include "base/message_ids.h"

static const struct {
    const char *name;
    MessageUse use;
} messages[] = {
#define MESSAGE_ROW(constant, name, use, summary) {name, ID_FOR_##use},
    MESSAGE_IDS(MESSAGE_ROW)
#undef MESSAGE_ROW
};

const char *message_name(MessageId id) {
    return messages[id].name;
}

MessageUse message_use(MessageId id) {
    return messages[id].use;
}

bool message_is_warning(const char *name) {
    for (size_t i = 0; i < COUNT(messages); i++)
        if (text_equal(messages[i].name, name))
            return messages[i].use == ID_FOR_WARNING || messages[i].use == ID_FOR_ADVICE;
    return false;
}
