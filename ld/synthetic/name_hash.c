// Each function is a chain of dependent steps per byte, and on long C++ names they would cost more
// than the rest of the link. So eight names go through both side by side, in vector lanes.
//
// The names are lined up at their ends, since leading zeros leave both hashes at 0. The initial
// value of .gnu.hash, which is a polynomial, is added afterwards.
#include "synthetic/name_hash.h"

enum { WIDTH = 4, BLOCK = WIDTH * sizeof(uint32_t), GNU_SEED = 5381, GNU_FACTOR = 33 };

typedef uint32_t Lanes __attribute__((vector_size(BLOCK)));

typedef struct {
    Lanes gnu, sysv;
} Hashes;

// A name in blocks that count back from its end. The first is padded in front with zeros.
typedef struct {
    const char *end;
    size_t whole_blocks;
    char front[2][BLOCK]; // The padded block, and one of zeros for all before it.
} Name;

static inline Lanes block_of(const Name *name, size_t back) {
    const char *at = back < name->whole_blocks ? name->end - (back + 1) * BLOCK
                                               : name->front[back > name->whole_blocks];
    Lanes block;
    memcpy(&block, at, BLOCK);
    return block;
}

static inline Hashes add_words(Hashes hashes, Lanes words) {
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += 8) {
        Lanes bytes = words >> shift & 0xff;
        hashes.gnu = (hashes.gnu << 5) + (hashes.gnu + bytes);
        // The top four bits are not cleared, since the next shift drops them.
        hashes.sysv = (hashes.sysv << 4) + bytes;
        hashes.sysv ^= hashes.sysv >> 24 & 0xf0;
    }
    return hashes;
}

// Turns one block of each of four names into four words of all four.
static inline void transpose(const Name *names, size_t back, Lanes *words) {
    Lanes a = block_of(&names[0], back), b = block_of(&names[1], back);
    Lanes c = block_of(&names[2], back), d = block_of(&names[3], back);
    Lanes ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5),
          ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    Lanes cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5),
          cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    words[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
    words[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
    words[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
    words[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

static uint32_t seed_after(size_t steps) {
    uint32_t seed = GNU_SEED;
    for (uint32_t factor = GNU_FACTOR; steps; steps >>= 1, factor *= factor)
        seed *= 1 + (factor - 1) * (uint32_t)(steps & 1);
    return seed;
}

void name_hash_many(const Str *names, size_t count, uint32_t *gnu, uint32_t *sysv) {
    Name lanes[NAME_HASH_LANES];
    size_t blocks = 0;
    for (size_t i = 0; i < NAME_HASH_LANES; i++) {
        Str name = i < count ? names[i] : STR("");
        size_t odd = name.size % BLOCK;
        lanes[i] = (Name){name.data + name.size, name.size / BLOCK};
        memcpy(lanes[i].front[0] + BLOCK - odd, name.data, odd);
        blocks = max_u64(blocks, (name.size + BLOCK - 1) / BLOCK);
    }
    Hashes low = {0}, high = {0};
    while (blocks--) {
        Lanes low_words[WIDTH], high_words[WIDTH];
        transpose(lanes, blocks, low_words);
        transpose(lanes + WIDTH, blocks, high_words);
#pragma GCC unroll 4
        for (size_t i = 0; i < WIDTH; i++) {
            low = add_words(low, low_words[i]);
            high = add_words(high, high_words[i]);
        }
    }
    const Hashes halves[] = {low, high};
    for (size_t i = 0; i < count; i++) {
        gnu[i] = halves[i / WIDTH].gnu[i % WIDTH] + seed_after(names[i].size);
        sysv[i] = halves[i / WIDTH].sysv[i % WIDTH] & 0x0fffffff;
    }
}
