// Splits a response file into arguments.
#include "driver/response.h"

#include "script/lexer.h"

// A backslash at the end of a line continues it, as in a shell.
static bool continues_line(Str text, size_t at) {
    return text.data[at] == '\\' && at + 1 < text.size &&
           (text.data[at + 1] == '\n' || text.data[at + 1] == '\r');
}

// Copies the argument at `*at` to `to` without its quotes, and returns the end of the copy.
static char *unquote(Task *task, const Source *source, size_t *at, char *to) {
    Str text = source->text;
    size_t i = *at, opened_at = 0;
    char quote = 0;
    for (; i < text.size; i++) {
        char c = text.data[i];
        if (!quote && (is_space(c) || continues_line(text, i)))
            break;
        if (c == '\\' && i + 1 < text.size) {
            *to++ = text.data[++i];
        } else if (c == quote) {
            quote = 0;
        } else if (!quote && (c == '"' || c == '\'')) {
            quote = c;
            opened_at = i;
        } else {
            *to++ = c;
        }
    }
    if (quote)
        source_fail(task, (SourcePlace){source, opened_at}, MSG_BAD_RESPONSE_FILE,
                    "unclosed quote");
    *at = i;
    return to;
}

TextVec response_split(Task *task, const Source *source) {
    Str text = source->text;
    TextVec arguments = {0};
    char *to = RAW_ARRAY(task, char, text.size + 1);
    for (size_t at = 0; at < text.size; at++) {
        if (is_space(text.data[at]) || continues_line(text, at))
            continue;
        VEC_PUSH(task, arguments, to);
        to = unquote(task, source, &at, to);
        *to++ = '\0';
    }
    return arguments;
}
