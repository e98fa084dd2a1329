// Lines and columns are worked out only for a message.
#include "base/source.h"

#include "base/diag.h"

// How much of a long line is shown on each side of the caret.
enum { CONTEXT = 100 };

const Source *source_new(Task *task, const char *name, Str bytes) {
    if (str_starts_with(bytes, STR("\xff\xfe")) || str_starts_with(bytes, STR("\xfe\xff")))
        diag_fail(task, "bad-text", "%s: the file is UTF-16 text; save it as UTF-8", name);
    const char *nul = bytes.size ? memchr(bytes.data, '\0', bytes.size) : NULL;
    if (nul)
        diag_fail(task, "bad-text", "%s: NUL byte at offset %td: the file is not UTF-8 text", name,
                  nul - bytes.data);
    Source *source = NEW(task, Source);
    source->name = name;
    source->text = str_starts_with(bytes, STR("\xef\xbb\xbf")) ? str_skip(bytes, 3) : bytes;
    return source;
}

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

static bool continues_character(char c) {
    return (c & 0xc0) == 0x80;
}

const char *source_place_label(Task *task, SourcePlace place) {
    const char *text = place.source->text.data;
    size_t line = 1, column = 1;
    for (size_t i = 0; i < place.offset; i++) {
        if (is_line_break(text[i])) {
            line += !(text[i] == '\n' && i > 0 && text[i - 1] == '\r');
            column = 1;
        } else {
            column += !continues_character(text[i]);
        }
    }
    return text_printf(task, "%s:%zu:%zu", place.source->name, line, column);
}

void source_show(Task *task, SourcePlace place) {
    Str text = place.source->text;
    size_t start = place.offset, end = place.offset;
    while (start > 0 && place.offset - start < CONTEXT && !is_line_break(text.data[start - 1]))
        start--;
    while (end < text.size && end - place.offset < CONTEXT && !is_line_break(text.data[end]))
        end++;

    // The caret must line up with the line as it is shown, escapes and tabs included.
    Buffer shown = {0}, indent = {0};
    buffer_add_printable(task, &shown, (Str){text.data + start, place.offset - start});
    VEC_EACH (c, shown)
        if (!continues_character(*c))
            VEC_PUSH(task, indent, *c == '\t' ? '\t' : ' ');
    diag_note(task, "%.*s", (int)(end - start), text.data + start);
    diag_note(task, "%s^", buffer_text(task, &indent));
}

static void report(Task *task, SourcePlace place, const char *id, Buffer *cause) {
    diag_error(task, id, "%s: %s", source_place_label(task, place), buffer_text(task, cause));
    source_show(task, place);
}

void source_error(Task *task, SourcePlace place, const char *id, const char *format, ...) {
    Buffer cause = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(task, &cause, format, args);
    va_end(args);
    report(task, place, id, &cause);
}

void source_fail(Task *task, SourcePlace place, const char *id, const char *format, ...) {
    Buffer cause = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(task, &cause, format, args);
    va_end(args);
    report(task, place, id, &cause);
    task_unwind(task);
}
