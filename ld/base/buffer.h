// Text and bytes built up in an arena.
#pragma once

#include "base/vec.h"

#include <stdarg.h>

typedef VEC(char) Buffer;
typedef VEC(Buffer) BufferVec;

void buffer_add(Task *task, Buffer *buffer, const void *data, size_t size);
void buffer_add_text(Task *task, Buffer *buffer, const char *text);
void buffer_printf(Task *task, Buffer *buffer, const char *format, ...) PRINTF_LIKE(3);
void buffer_vprintf(Task *task, Buffer *buffer, const char *format, va_list args)
    __attribute__((format(__printf__, 3, 0)));

// How many bytes come before the first that is not UTF-8, or is a control character other than tab.
size_t printable_prefix(Str text);
// Tab counts as one here, and bytes that are not UTF-8 do not.
bool str_has_control(Str text);
// Users' text for a terminal or a report: each byte that is not printable becomes \xNN.
void buffer_add_printable(Task *task, Buffer *buffer, Str text);
// A JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD.
void buffer_add_json(Task *task, Buffer *buffer, Str text);

// The contents, NUL-terminated; valid until the next addition.
const char *buffer_text(Task *task, Buffer *buffer);

static inline Str buffer_str(const Buffer *buffer) {
    return (Str){buffer->items ? buffer->items : "", buffer->count};
}

const char *text_printf(Task *task, const char *format, ...) PRINTF_LIKE(2);
// The result is NUL-terminated.
Str str_vprintf(Task *task, const char *format, va_list args)
    __attribute__((format(__printf__, 2, 0)));

// The same, for the arguments after `format` of the function that it stands in.
#define STR_FORMATTED(task, format)                                                                \
    ({                                                                                             \
        va_list args_;                                                                             \
        va_start(args_, format);                                                                   \
        Str formatted_ = str_vprintf(task, format, args_);                                         \
        va_end(args_);                                                                             \
        formatted_;                                                                                \
    })
