// Formatting and escaping into buffers.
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

// Whether all eight bytes are in ' ' to '~': only then does neither sum reach a top bit.
static bool is_plain_ascii(uint64_t bytes) {
    const uint64_t ones = 0x0101010101010101;
    return !((bytes | (bytes + ones) | (bytes - ' ' * ones)) & 0x80 * ones);
}

void buffer_add_printable(Task *task, Buffer *buffer, Str text) {
    while (text.size) {
        size_t run = 0, length;
        while (text.size - run >= 8 && is_plain_ascii(load64(text.data + run)))
            run += 8;
        while (run < text.size && (length = printable_length(str_skip(text, run))))
            run += length;
        buffer_add(task, buffer, text.data, run);
        if (run < text.size)
            buffer_printf(task, buffer, "\\x%02x", (uint8_t)text.data[run++]);
        text = str_skip(text, run);
    }
}

void buffer_add_json(Task *task, Buffer *buffer, Str text) {
    VEC_PUSH(task, *buffer, '"');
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
