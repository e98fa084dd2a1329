// Unsigned numbers in users' text. Each function takes the whole text, and is false if that is no
// number or needs more than 64 bits.
#pragma once

#include "base/str.h"

static inline bool number_parse(Str digits, unsigned base, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned c = (uint8_t)digits.data[i], letter = (c | 0x20) - 'a';
        unsigned digit = c - '0' < 10 ? c - '0' : letter < 6 ? letter + 10 : base;
        if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    }
    return digits.size > 0;
}

// As in C: 0x starts a hexadecimal number, 0b a binary one and 0 an octal one.
static inline bool number_parse_c(Str text, uint64_t *number) {
    if (text.size < 2 || text.data[0] != '0')
        return number_parse(text, 10, number);
    int marker = text.data[1] | 0x20;
    if (marker == 'x' || marker == 'b')
        return number_parse(str_skip(text, 2), marker == 'x' ? 16 : 2, number);
    return number_parse(text, 8, number);
}
