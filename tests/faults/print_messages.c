// Prints the table of message ids as the manual has it, or with --names only their names.
#include "base/message_ids.h"

#include <stdio.h>

#define SUMMARY(constant, name, use, summary) summary,
static const char *const summaries[] = {MESSAGE_IDS(SUMMARY)};

static const char *const kinds[] = {[ID_FOR_ERROR] = "error",
                                    [ID_FOR_WARNING] = "warning",
                                    [ID_FOR_ADVICE] = "advice",
                                    [ID_FOR_TEXT] = "text"};

int main(int argc, char **argv) {
    bool only_names = argc > 1 && text_equal(argv[1], "--names");
    for (MessageId id = 0; id < MESSAGE_ID_COUNT; id++) {
        const char *name = message_name(id);
        if (message_use(id) == ID_FOR_ASSEMBLER)
            continue;
        if (only_names)
            printf("%s%s\n", name, message_is_warning(name) ? " (warning)" : "");
        else
            printf("| `%s` | %s | %s |\n", name, kinds[message_use(id)], summaries[id]);
    }
    return 0;
}
