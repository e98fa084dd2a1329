// The one vector operation that C's own vector types cannot express.
#pragma once

#include <stdint.h>
#include <string.h>

enum { ZERO_MASK_BYTES = 64 };

// A bit for each of ZERO_MASK_BYTES bytes, which is set if the byte is zero.
#ifdef __SSE2__
#include <emmintrin.h>

static inline uint64_t zero_mask(const char *bytes) {
    uint64_t mask = 0;
    for (unsigned at = 0; at < ZERO_MASK_BYTES; at += sizeof(__m128i)) {
        __m128i chunk = _mm_loadu_si128((const __m128i *)(bytes + at));
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, _mm_setzero_si128()))
                << at;
    }
    return mask;
}
#else
static inline uint64_t zero_mask(const char *bytes) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f, gather = 0x0002040810204081;
    uint64_t mask = 0, word;
    for (unsigned at = 0; at < ZERO_MASK_BYTES; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        uint64_t tops = ~(((word & low_bits) + low_bits) | word | low_bits); // Of the zero bytes.
        mask |= tops * gather >> 56 << at;
    }
    return mask;
}
#endif
