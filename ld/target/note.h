// The frame of an ELF note: three 32-bit words (the sizes of the owner's name and of the data, and
// a type), then the name and the data, each padded to a multiple of 4 bytes.
#pragma once

#include "base/str.h"

enum { NOTE_HEADER_SIZE = 12, NOTE_ALIGN = 4 };

// Where the data starts.
static inline size_t note_header_size(const char *owner) {
    return NOTE_HEADER_SIZE + align_up(strlen(owner) + 1, NOTE_ALIGN);
}

// Writes all that comes before the data. `to` is note_header_size bytes of zeros.
static inline void note_write_header(char *to, const char *owner, uint32_t type, size_t data_size) {
    size_t name_size = strlen(owner) + 1;
    store32(to, (uint32_t)name_size);
    store32(to + 4, (uint32_t)data_size);
    store32(to + 8, type);
    memcpy(to + NOTE_HEADER_SIZE, owner, name_size);
}
