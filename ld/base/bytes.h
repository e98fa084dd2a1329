// Small helpers for numbers and raw bytes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "ELF records are read in place, which needs a little-endian 64-bit host");

enum { CACHE_LINE = 64 };

#define COLD __attribute__((cold)) // Moves the paths that lead to it out of the way.
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(__printf__, format_at, (format_at) + 1)))

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// For qsort.
static inline int compare_u64(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

// The least power of two that is not below `value`.
static inline uint64_t power_of_two_above(uint64_t value) {
    return value <= 1 ? 1 : (uint64_t)1 << (64 - __builtin_clzll(value - 1));
}

// `align` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t align) {
    return (value + align - 1) & -align;
}

// Turns `count` sizes into offsets that begin at `start`, with the end as one more entry.
static inline uint64_t sizes_to_offsets(uint64_t *sizes, size_t count, uint64_t start) {
    for (size_t i = 0; i < count; i++) {
        uint64_t size = sizes[i];
        sizes[i] = start;
        start += size;
    }
    return sizes[count] = start;
}

// Whether [offset, offset + size) lies inside `total` bytes, whatever a file claims for each.
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

// Starts loading a cache line. Without the barrier, GCC deletes functions that only prefetch.
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

// Brings a long range into the cache at the speed of a stream, and waits for it.
static inline void warm_range(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        (void)((const volatile char *)start)[at];
}

// For a few lines only: a processor drops prefetches once two dozen or so are under way. So a walk
// does best to ask for a little at each step, well ahead.
static inline void prefetch_range(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        prefetch((const char *)start + at);
}

static inline uint16_t load16(const void *at) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint32_t load32(const void *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load64(const void *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store32(void *at, uint32_t value) {
    memcpy(at, &value, sizeof value);
}

static inline void store64(void *at, uint64_t value) {
    memcpy(at, &value, sizeof value);
}
