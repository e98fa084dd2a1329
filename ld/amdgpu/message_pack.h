// Reads MessagePack in place, and writes small values. A library's metadata comes to megabytes that
// mostly pass through unchanged, so values are stepped over and kept as bytes, and msgpack-c
// encodes only what is new.
#pragma once

#include "base/buffer.h"
#include "model/section.h"

#include <msgpack.h>

typedef enum {
    PACKED_BAD,
    PACKED_OTHER,
    PACKED_UNSIGNED,
    PACKED_SIGNED,
    PACKED_STRING,
    PACKED_BYTES,
    PACKED_ARRAY,
    PACKED_MAP
} PackedKind;

// A position in a section's bytes. Each reader fails with the place if it finds something else.
typedef struct {
    const Section *section;
    size_t at, end;
    const char *bytes; // The section's.
} Cursor;

static inline Cursor cursor_start(Task *task, const Section *section) {
    return (Cursor){section, 0, section->size, section_bytes(task, section).data};
}

_Noreturn void cursor_reject(Task *task, const Cursor *cursor, const char *cause);

// The bytes of the next value, with all that it holds.
Str cursor_value(Task *task, Cursor *cursor);
// Each returns the count, and stops at the first item.
uint32_t cursor_map(Task *task, Cursor *cursor);
uint32_t cursor_array(Task *task, Cursor *cursor);
Str cursor_string(Task *task, Cursor *cursor);
// The text of a string; for any other key, its bytes.
Str cursor_key(Task *task, Cursor *cursor);
// An integer that is not negative, or a boolean as 0 or 1.
uint64_t cursor_number(Task *task, Cursor *cursor);

// Whether the next value is of that kind. A boolean is PACKED_UNSIGNED.
bool cursor_is(Task *task, Cursor cursor, PackedKind kind);

// The bytes from the cursor to its end.
static inline Str cursor_rest(const Cursor *cursor) {
    return (Str){cursor->bytes + cursor->at, cursor->end - cursor->at};
}

// The bytes from `start` up to the cursor.
static inline Str cursor_since(const Cursor *cursor, size_t start) {
    return (Str){cursor->bytes + start, cursor->at - start};
}

// `packer` appends to `bytes`.
typedef struct {
    Task *task;
    Buffer bytes;
    msgpack_packer packer;
} Encoder;

void encoder_start(Task *task, Encoder *encoder);
void encoder_add_raw(Encoder *encoder, Str bytes);
void encoder_add_string(Encoder *encoder, Str text);
