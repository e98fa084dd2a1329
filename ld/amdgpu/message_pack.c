// Steps through MessagePack values without building a tree of them.
#include "amdgpu/message_pack.h"

#include "base/diag.h"

// The start of a value. `number` is an integer's value, or a length, or a count.
typedef struct {
    PackedKind kind;
    uint64_t number;
} Head;

enum {
    FIXED_MAP = 0x80,
    FIXED_ARRAY = 0x90,
    FIXED_STRING = 0xa0,
    LONG_FORMS = 0xc0,
    BOOLEAN_TRUE = 0xc3,
    NEGATIVE = 0xe0
};

// By first byte, from LONG_FORMS. A big-endian number of `width` bytes follows, then `extra` bytes.
static const struct {
    uint8_t kind, width, extra;
} long_forms[NEGATIVE - LONG_FORMS] = {
    {PACKED_OTHER},        {PACKED_BAD},         {PACKED_UNSIGNED},
    {PACKED_UNSIGNED},                                                 // nil, unused, booleans
    {PACKED_BYTES, 1},     {PACKED_BYTES, 2},    {PACKED_BYTES, 4},    // binary
    {PACKED_BYTES, 1, 1},  {PACKED_BYTES, 2, 1}, {PACKED_BYTES, 4, 1}, // extensions
    {PACKED_OTHER, 4},     {PACKED_OTHER, 8},                          // floats
    {PACKED_UNSIGNED, 1},  {PACKED_UNSIGNED, 2}, {PACKED_UNSIGNED, 4},
    {PACKED_UNSIGNED, 8},  {PACKED_SIGNED, 1},   {PACKED_SIGNED, 2},
    {PACKED_SIGNED, 4},    {PACKED_SIGNED, 8},   {PACKED_OTHER, 0, 2},
    {PACKED_OTHER, 0, 3},  {PACKED_OTHER, 0, 5}, {PACKED_OTHER, 0, 9},
    {PACKED_OTHER, 0, 17}, // fixed extensions
    {PACKED_STRING, 1},    {PACKED_STRING, 2},   {PACKED_STRING, 4},
    {PACKED_ARRAY, 2},     {PACKED_ARRAY, 4},    {PACKED_MAP, 2},
    {PACKED_MAP, 4},
};

void cursor_reject(Task *task, const Cursor *cursor, const char *cause) {
    diag_fail(task, MSG_BAD_NOTE, "%s: malformed note: %s",
              section_place(task, cursor->section, cursor->at), cause);
}

static _Noreturn void reject_cut(Task *task, const Cursor *cursor) {
    cursor_reject(task, cursor, "a value runs past the end of the metadata");
}

static Head read_long_head(Task *task, const Cursor *cursor, size_t *size) {
    const uint8_t *bytes = (const uint8_t *)cursor->bytes + cursor->at;
    __auto_type form = long_forms[bytes[0] - LONG_FORMS];
    if (form.kind == PACKED_BAD)
        cursor_reject(task, cursor, "the byte 0xc1 is not MessagePack");
    if (form.width >= cursor->end - cursor->at)
        reject_cut(task, cursor);
    Head head = {form.kind, bytes[0] == BOOLEAN_TRUE};
    for (size_t i = 1; i <= form.width; i++)
        head.number = head.number << 8 | bytes[i];
    if (head.kind == PACKED_SIGNED && bytes[1] < 0x80)
        head.kind = PACKED_UNSIGNED;
    *size += (size_t)form.width + form.extra;
    return head;
}

// Moves past a scalar, or to the first item of an array or a map.
static inline Head read_head(Task *task, Cursor *cursor) {
    if (cursor->at == cursor->end)
        reject_cut(task, cursor);
    unsigned first = (uint8_t)cursor->bytes[cursor->at];
    size_t size = 1;
    Head head = first < FIXED_MAP      ? (Head){PACKED_UNSIGNED, first}
                : first < FIXED_ARRAY  ? (Head){PACKED_MAP, first - FIXED_MAP}
                : first < FIXED_STRING ? (Head){PACKED_ARRAY, first - FIXED_ARRAY}
                : first < LONG_FORMS   ? (Head){PACKED_STRING, first - FIXED_STRING}
                : first < NEGATIVE     ? read_long_head(task, cursor, &size)
                                       : (Head){PACKED_SIGNED};
    if (head.kind == PACKED_STRING || head.kind == PACKED_BYTES)
        size += head.number;
    if (size > cursor->end - cursor->at)
        reject_cut(task, cursor);
    cursor->at += size;
    return head;
}

// It counts the values that are still to come and does not recurse, so any depth of nesting is
// safe.
Str cursor_value(Task *task, Cursor *cursor) {
    const uint8_t *bytes = (const uint8_t *)cursor->bytes;
    size_t start = cursor->at, at = start, end = cursor->end;
    for (uint64_t owed = 1; owed; owed--) {
        // The short forms are the commonest, and need no bounds check this far from the end.
        if (end - at > LONG_FORMS - FIXED_STRING && bytes[at] < LONG_FORMS) {
            unsigned first = bytes[at++];
            if (first >= FIXED_STRING)
                at += first - FIXED_STRING;
            else if (first >= FIXED_MAP)
                owed += first < FIXED_ARRAY ? 2 * (first - FIXED_MAP) : first - FIXED_ARRAY;
            continue;
        }
        cursor->at = at;
        Head head = read_head(task, cursor);
        if (head.kind >= PACKED_ARRAY)
            owed += head.kind == PACKED_MAP ? 2 * head.number : head.number;
        at = cursor->at;
        if (owed - 1 > end - at)
            reject_cut(task, cursor);
    }
    cursor->at = at;
    return cursor_since(cursor, start);
}

static inline uint64_t expect(Task *task, Cursor *cursor, PackedKind kind, const char *cause) {
    size_t start = cursor->at;
    Head head = read_head(task, cursor);
    if (head.kind != kind) {
        cursor->at = start;
        cursor_reject(task, cursor, cause);
    }
    return head.number;
}

uint32_t cursor_map(Task *task, Cursor *cursor) {
    return (uint32_t)expect(task, cursor, PACKED_MAP, "expected a map");
}

uint32_t cursor_array(Task *task, Cursor *cursor) {
    return (uint32_t)expect(task, cursor, PACKED_ARRAY, "expected an array");
}

uint64_t cursor_number(Task *task, Cursor *cursor) {
    return expect(task, cursor, PACKED_UNSIGNED, "expected a number that is not negative");
}

bool cursor_is(Task *task, Cursor cursor, PackedKind kind) {
    return read_head(task, &cursor).kind == kind;
}

Str cursor_string(Task *task, Cursor *cursor) {
    uint64_t size = expect(task, cursor, PACKED_STRING, "expected a string");
    return cursor_since(cursor, cursor->at - size);
}

Str cursor_key(Task *task, Cursor *cursor) {
    size_t start = cursor->at;
    Head head = read_head(task, cursor);
    if (head.kind == PACKED_STRING)
        return cursor_since(cursor, cursor->at - head.number);
    cursor->at = start;
    return cursor_value(task, cursor);
}

// The packer is inline code that holds nothing, so running out of memory may unwind through it.
static int append(void *data, const char *bytes, size_t size) {
    encoder_add_raw(data, (Str){bytes, size});
    return 0;
}

void encoder_start(Task *task, Encoder *encoder) {
    *encoder = (Encoder){task};
    msgpack_packer_init(&encoder->packer, encoder, append);
}

void encoder_add_raw(Encoder *encoder, Str bytes) {
    buffer_add(encoder->task, &encoder->bytes, bytes.data, bytes.size);
}

void encoder_add_string(Encoder *encoder, Str text) {
    msgpack_pack_str_with_body(&encoder->packer, text.data, text.size);
}
