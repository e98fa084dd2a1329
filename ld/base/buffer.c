// Adds formatted and escaped text to buffers. This is the one place that knows which characters a
// terminal might act on.
#include "base/buffer.h"

#include <stdio.h>

void buffer_add(Task *task, Buffer *buffer, const void *data, size_t size) {
    if (size == 0)
        return;
    VEC_RESERVE(task, *buffer, size);
    memcpy(buffer->items + buffer->count, data, size);
    buffer->count += size;
}

void buffer_add_text(Task *task, Buffer *buffer, const char *text) {
    buffer_add(task, buffer, text, strlen(text));
}

void buffer_vprintf(Task *task, Buffer *buffer, const char *format, va_list args) {
    VEC_RESERVE(task, *buffer, 64);
    size_t room = buffer->capacity - buffer->count;
    va_list first_try;
    va_copy(first_try, args);
    int size = vsnprintf(buffer->items + buffer->count, room, format, first_try);
    va_end(first_try);
    if (size < 0)
        task_out_of_memory(task);
    if ((size_t)size >= room) {
        VEC_RESERVE(task, *buffer, (size_t)size + 1);
        vsnprintf(buffer->items + buffer->count, (size_t)size + 1, format, args);
    }
    buffer->count += (size_t)size;
}

void buffer_printf(Task *task, Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(task, buffer, format, args);
    va_end(args);
}

// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
static size_t utf8_length(Str text) {
    const uint8_t *at = (const uint8_t *)text.data;
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] < 0xc2 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf5 ? 4 : 0;
    if (length == 0 || length > text.size)
        return 0;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

// The length of the character that starts `text`, or 0 if a terminal might act on it.
static size_t printable_length(Str text) {
    uint8_t first = (uint8_t)text.data[0];
    if (first < 0x80)
        return (first >= ' ' && first != 0x7f) || first == '\t';
    size_t length = utf8_length(text);
    bool is_c1_control = length == 2 && first == 0xc2 && (uint8_t)text.data[1] < 0xa0;
    return is_c1_control ? 0 : length;
}

// Whether all eight bytes are in ' ' to '~'. Any other byte has its top bit set, or sets it when 1
// is added or ' ' is subtracted.
static bool is_plain_ascii(uint64_t bytes) {
    const uint64_t ones = 0x0101010101010101;
    return !((bytes | (bytes + ones) | (bytes - ' ' * ones)) & 0x80 * ones);
}

size_t printable_prefix(Str text) {
    size_t size = 0, length;
    while (text.size - size >= 8 && is_plain_ascii(load64(text.data + size)))
        size += 8;
    while (size < text.size && (length = printable_length(str_skip(text, size))))
        size += length;
    return size;
}

bool str_has_control(Str text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\t' ||
            (utf8_length(str_skip(text, i)) && !printable_length(str_skip(text, i))))
            return true;
    return false;
}

void buffer_add_printable(Task *task, Buffer *buffer, Str text) {
    while (text.size) {
        size_t size = printable_prefix(text);
        buffer_add(task, buffer, text.data, size);
        if (size < text.size)
            buffer_printf(task, buffer, "\\x%02x", (uint8_t)text.data[size++]);
        text = str_skip(text, size);
    }
}

void buffer_add_json(Task *task, Buffer *buffer, Str text) {
    VEC_PUSH(task, *buffer, '"');
    // Nearly every text is a name that needs no escape.
    if (text.size && printable_prefix(text) == text.size && !memchr(text.data, '"', text.size) &&
        !memchr(text.data, '\\', text.size) && !memchr(text.data, '\t', text.size)) {
        buffer_add(task, buffer, text.data, text.size);
        text.size = 0;
    }
    while (text.size) {
        uint8_t first = (uint8_t)text.data[0];
        size_t length = utf8_length(text);
        if (length == 0)
            buffer_add_text(task, buffer, "\\ufffd");
        else if (first == '"' || first == '\\')
            buffer_printf(task, buffer, "\\%c", first);
        else if (first == '\t' || !printable_length(text)) // A control's last byte is its code.
            buffer_printf(task, buffer, "\\u%04x", (uint8_t)text.data[length - 1]);
        else
            buffer_add(task, buffer, text.data, length);
        text = str_skip(text, length ? length : 1);
    }
    VEC_PUSH(task, *buffer, '"');
}

const char *buffer_text(Task *task, Buffer *buffer) {
    VEC_RESERVE(task, *buffer, 1);
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}

Str str_vprintf(Task *task, const char *format, va_list args) {
    Buffer buffer = {0};
    buffer_vprintf(task, &buffer, format, args);
    return (Str){buffer_text(task, &buffer), buffer.count};
}

const char *text_printf(Task *task, const char *format, ...) {
    return STR_FORMATTED(task, format).data;
}
