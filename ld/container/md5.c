// MD5 as RFC 1321 defines it. No library that all our platforms have provides it.
#include "container/md5.h"

enum { BLOCK = 64, LENGTH_SIZE = 8 };

// The whole part of 2^32 * |sin(step + 1)|.
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

static void add_block(Md5 *state, const char *block) {
    static const uint8_t shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state->words[0], b = state->words[1], c = state->words[2], d = state->words[3];
#pragma GCC unroll 64
    for (size_t step = 0; step < 64; step++) {
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const size_t words[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        size_t round = step / 16, shift = shifts[round][step % 4];
        uint32_t sum = a + mixes[round] + sines[step] + load32(block + 4 * (words[round] % 16));
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    *state =
        (Md5){{state->words[0] + a, state->words[1] + b, state->words[2] + c, state->words[3] + d}};
}

Md5 md5_of(Str bytes) {
    Md5 state = {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
    Str rest = bytes;
    for (; rest.size >= BLOCK; rest = str_skip(rest, BLOCK))
        add_block(&state, rest.data);
    // The message ends with a set bit, zeros, and its length in bits.
    char tail[2 * BLOCK] = {0};
    size_t size = align_up(rest.size + 1 + LENGTH_SIZE, BLOCK);
    memcpy(tail, rest.data, rest.size);
    tail[rest.size] = (char)0x80;
    store64(tail + size - LENGTH_SIZE, (uint64_t)bytes.size * 8);
    for (size_t at = 0; at < size; at += BLOCK)
        add_block(&state, tail + at);
    return state;
}
