// Each function is a chain of dependent steps per byte, and on long C++ names they would cost more
// than the rest of the link. So .gnu.hash, a polynomial, takes eight bytes a step, and .hash, which
// is not, takes several names side by side.
#include "synthetic/name_hash.h"

typedef uint32_t Lanes __attribute__((vector_size(16)));
enum { WIDTH = sizeof(Lanes) / sizeof(uint32_t), VECTORS = NAME_HASH_LANES / WIDTH };

static uint32_t gnu_hash(Str name) {
    const uint32_t power2 = 33 * 33, power4 = power2 * power2, power8 = power4 * power4;
    uint32_t hash = 5381;
    size_t at = 0;
    for (; at + 8 <= name.size; at += 8) {
        uint64_t bytes = load64(name.data + at);
        uint64_t pairs = (bytes & 0x00ff00ff00ff00ff) * 33 + (bytes >> 8 & 0x00ff00ff00ff00ff);
        uint64_t quads = (pairs & 0x0000ffff0000ffff) * power2 + (pairs >> 16 & 0x0000ffff0000ffff);
        hash = hash * power8 + ((uint32_t)quads * power4 + (uint32_t)(quads >> 32));
    }
    for (; at < name.size; at++)
        hash = hash * 33 + (uint8_t)name.data[at];
    return hash;
}

// The four bytes that start `remaining` bytes before the name's end. Those before its start are
// zero, and leading zeros leave the hash at 0, so names of any lengths can end together.
static inline uint32_t word_from_end(Str name, size_t remaining) {
    if (remaining <= name.size)
        return load32(name.data + name.size - remaining);
    uint32_t word = 0;
    for (size_t i = remaining - name.size; i < 4; i++)
        word |= (uint32_t)(uint8_t)name.data[name.size + i - remaining] << 8 * i;
    return word;
}

void name_hash_many(const Str *names, size_t count, uint32_t *gnu, uint32_t *sysv) {
    Str lanes[NAME_HASH_LANES];
    size_t longest = 0;
    for (size_t i = 0; i < NAME_HASH_LANES; i++) {
        lanes[i] = names[i < count ? i : 0];
        longest = max_u64(longest, lanes[i].size);
    }
    Lanes hashes[VECTORS] = {0};
    for (size_t remaining = align_up(longest, 4); remaining; remaining -= 4) {
        for (size_t v = 0; v < VECTORS; v++) {
            const Str *lane = &lanes[v * WIDTH];
            Lanes words = {word_from_end(lane[0], remaining), word_from_end(lane[1], remaining),
                           word_from_end(lane[2], remaining), word_from_end(lane[3], remaining)};
            // The top four bits are not cleared, since the next shift drops them.
            for (int byte = 0; byte < 4; byte++, words >>= 8) {
                hashes[v] = (hashes[v] << 4) + (words & 0xff);
                hashes[v] ^= hashes[v] >> 24 & 0xf0;
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        gnu[i] = gnu_hash(names[i]);
        sysv[i] = hashes[i / WIDTH][i % WIDTH] & 0x0fffffff;
    }
}
