// A Str points to bytes that something else owns: a name, some text or the contents of a file.
#pragma once

#include "base/bytes.h"

// Not NUL-terminated unless its source says so.
typedef struct {
    const char *data;
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
// The arguments of a "%.*s".
#define STR_ARG(str) (int)(str).size, (str).data

static inline Str str_of(const char *text) {
    return (Str){text, strlen(text)};
}

static inline bool str_equal(Str a, Str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool str_starts_with(Str str, Str prefix) {
    return str.size >= prefix.size && str_equal((Str){str.data, prefix.size}, prefix);
}

static inline bool str_ends_with(Str str, Str suffix) {
    return str.size >= suffix.size &&
           str_equal((Str){str.data + str.size - suffix.size, suffix.size}, suffix);
}

static inline Str str_skip(Str str, size_t count) {
    return (Str){str.data + count, str.size - count};
}

// The first place where `part` stands in `str`, or null. `part` is short and not empty.
static inline const char *str_find(Str str, Str part) {
    for (const char *at; str.size && (at = memchr(str.data, part.data[0], str.size));) {
        str = str_skip(str, (size_t)(at - str.data));
        if (str_starts_with(str, part))
            return at;
        str = str_skip(str, 1);
    }
    return NULL;
}

// The last place where `c` stands in `str`, or null.
static inline const char *str_find_last(Str str, char c) {
    while (str.size && str.data[str.size - 1] != c)
        str.size--;
    return str.size ? str.data + str.size - 1 : NULL;
}

static inline bool text_equal(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

// What follows `prefix` in `text`, or null if it starts otherwise.
static inline const char *text_after(const char *text, const char *prefix) {
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

// Starts loading up to four cache lines of a string that is about to be read.
static inline void prefetch_str(Str str) {
    prefetch(str.data);
    prefetch((const void *)((uintptr_t)str.data + min_u64(str.size, CACHE_LINE)));
    prefetch((const void *)((uintptr_t)str.data + min_u64(str.size, 2 * CACHE_LINE)));
    prefetch((const void *)((uintptr_t)str.data + str.size));
}
