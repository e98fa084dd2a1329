// Splits a response file by the rules of a Windows command line, under which a path such as
// C:\new\a.o needs no escapes. Only double quotes group, and backslashes count only before one.
#include "driver/response_windows.h"

#include "base/diag.h"
#include "base/source.h"
#include "script/lexer.h"

static void add_utf8(Task *task, Buffer *text, uint32_t code) {
    unsigned more = (unsigned)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));
    static const uint8_t marks[] = {0, 0xc0, 0xe0, 0xf0};
    VEC_PUSH(task, *text, (char)(marks[more] | code >> 6 * more));
    while (more--)
        VEC_PUSH(task, *text, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

// MSBuild and PowerShell write this. Two surrogates make one character.
static Str from_utf16(Task *task, const char *path, Str bytes) {
    if (bytes.size % 2)
        diag_fail(task, MSG_BAD_TEXT, "%s: the UTF-16 text ends in half a character", path);
    Buffer text = {0};
    for (size_t at = 0; at < bytes.size; at += 2) {
        uint32_t code = load16(bytes.data + at);
        uint32_t next = at + 2 < bytes.size ? load16(bytes.data + at + 2) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        add_utf8(task, &text, code);
    }
    return buffer_str(&text);
}

// Copies the argument at `*at` to `to` without its quotes, and returns the end of the copy.
static char *unquote(Task *task, const Source *source, size_t *at, char *to) {
    Str text = source->text;
    size_t i = *at, opened_at = 0, backslashes = 0;
    bool is_quoted = false;
    for (; i < text.size && (is_quoted || !is_space(text.data[i])); i++) {
        char c = text.data[i];
        if (c == '"')
            to -= (backslashes + 1) / 2; // Two stand for one, and an odd one escapes the quote.
        if (c != '"' || backslashes % 2) {
            *to++ = c;
        } else if (is_quoted && i + 1 < text.size && text.data[i + 1] == '"') {
            *to++ = text.data[++i];
        } else {
            is_quoted = !is_quoted;
            opened_at = i;
        }
        backslashes = c == '\\' ? backslashes + 1 : 0;
    }
    if (is_quoted)
        source_fail(task, (SourcePlace){source, opened_at}, MSG_BAD_RESPONSE_FILE,
                    "unclosed quote");
    *at = i;
    return to;
}

TextVec response_split_windows(Task *task, const char *path, Str bytes) {
    if (str_starts_with(bytes, STR("\xff\xfe")))
        bytes = from_utf16(task, path, bytes);
    const Source *source = source_new(task, path, bytes);
    TextVec arguments = {0};
    char *to = RAW_ARRAY(task, char, source->text.size + 1);
    for (size_t at = 0; at < source->text.size; at++) {
        if (is_space(source->text.data[at]))
            continue;
        VEC_PUSH(task, arguments, to);
        to = unquote(task, source, &at, to);
        *to++ = '\0';
    }
    return arguments;
}
