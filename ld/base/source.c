// Checks text inputs, and shows a place in one. Lines and columns are counted only for a message.
#include "base/source.h"

#include "base/diag.h"

// How much of a long line is shown on each side of the caret.
enum { CONTEXT = 100 };
// The position is kept for every so many bytes, or many messages would each reread the text.
enum { CHECKPOINT_STEP = 256 };

typedef struct Position {
    size_t line, column;
} Position;

const Source *source_new(Task *task, const char *name, Str bytes) {
    if (str_starts_with(bytes, STR("\xff\xfe")) || str_starts_with(bytes, STR("\xfe\xff")))
        diag_fail(task, MSG_BAD_TEXT, "%s: the file is UTF-16 text; save it as UTF-8", name);
    const char *nul = bytes.size ? memchr(bytes.data, '\0', bytes.size) : NULL;
    if (nul)
        diag_fail(task, MSG_BAD_TEXT, "%s: NUL byte at offset %td: the file is not UTF-8 text",
                  name, nul - bytes.data);
    Source *source = NEW(task, Source);
    source->name = name;
    source->checkpoints = NEW(task, const Position *_Atomic);
    source->text = str_starts_with(bytes, STR("\xef\xbb\xbf")) ? str_skip(bytes, 3) : bytes;
    return source;
}

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

static bool continues_character(char c) {
    return (c & 0xc0) == 0x80;
}

static Position advance(Position at, const char *text, size_t start, size_t end) {
    for (size_t i = start; i < end; i++) {
        if (is_line_break(text[i]))
            at = (Position){at.line + !(text[i] == '\n' && i > 0 && text[i - 1] == '\r'), 1};
        else
            at.column += !continues_character(text[i]);
    }
    return at;
}

// Threads that get here at once each make the same list, so it does not matter whose stays.
static const Position *checkpoints_of(Task *task, const Source *source) {
    if (!*source->checkpoints) {
        size_t count = source->text.size / CHECKPOINT_STEP + 1;
        Position *list = RAW_ARRAY(task, Position, count);
        list[0] = (Position){1, 1};
        for (size_t i = 1; i < count; i++)
            list[i] = advance(list[i - 1], source->text.data, (i - 1) * CHECKPOINT_STEP,
                              i * CHECKPOINT_STEP);
        *source->checkpoints = list;
    }
    return *source->checkpoints;
}

static Position position_of(Task *task, SourcePlace place) {
    size_t last = place.offset / CHECKPOINT_STEP;
    return advance(checkpoints_of(task, place.source)[last], place.source->text.data,
                   last * CHECKPOINT_STEP, place.offset);
}

size_t source_line(Task *task, SourcePlace place) {
    return position_of(task, place).line;
}

const char *source_place_label(Task *task, SourcePlace place) {
    Position at = position_of(task, place);
    return text_printf(task, "%s:%zu:%zu", place.source->name, at.line, at.column);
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

static void report(Task *task, SourcePlace place, MessageId id, Str cause) {
    diag_error(task, id, "%s: %s", source_place_label(task, place), cause.data);
    source_show(task, place);
}

void source_error(Task *task, SourcePlace place, MessageId id, const char *format, ...) {
    report(task, place, id, STR_FORMATTED(task, format));
}

void source_fail(Task *task, SourcePlace place, MessageId id, const char *format, ...) {
    report(task, place, id, STR_FORMATTED(task, format));
    task_unwind(task);
}
