// Computes the hashes of .gnu.hash and .hash for many names at once.
//
// Each function is a chain of dependent steps per byte, and on long C++ names they would cost more
// than the rest of the link. So many names go through both side by side, in vector lanes. The names
// are lined up at their ends, since leading zeros leave both hashes at 0. The initial value of
// .gnu.hash, which is a polynomial, is added afterwards.
#include "synthetic/name_hash.h"

#include "system/system.h"

enum { LANES = 16, WIDTH = 4, BLOCK = WIDTH * sizeof(uint32_t), GNU_SEED = 5381, GNU_FACTOR = 33 };

typedef uint32_t Block __attribute__((vector_size(BLOCK)));
typedef uint32_t Lanes __attribute__((vector_size(2 * BLOCK)));

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef struct {
    Lanes gnu, sysv;
} Hashes;

// A name in blocks that count back from its end. The first is padded in front with zeros.
typedef struct {
    const char *end;
    size_t whole_blocks;
    char front[2][BLOCK]; // The padded block, and one of zeros for all before it.
} Name;

ALWAYS_INLINE Block block_of(const Name *name, size_t back) {
    const char *at = back < name->whole_blocks ? name->end - (back + 1) * BLOCK
                                               : name->front[back > name->whole_blocks];
    Block block;
    memcpy(&block, at, BLOCK);
    return block;
}

// Turns one block of each of four names into four words of all four.
ALWAYS_INLINE void transpose(const Name *names, size_t back, Block *words) {
    Block a = block_of(&names[0], back), b = block_of(&names[1], back);
    Block c = block_of(&names[2], back), d = block_of(&names[3], back);
    Block ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5),
          ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    Block cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5),
          cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    words[0] = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
    words[1] = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
    words[2] = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
    words[3] = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

ALWAYS_INLINE void add_words(Hashes *hashes, Block low, Block high) {
    Lanes words = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += 8) {
        Lanes bytes = words >> shift & 0xff;
        hashes->gnu = (hashes->gnu << 5) + (hashes->gnu + bytes);
        // The top four bits are not cleared, since the next shift drops them.
        hashes->sysv = (hashes->sysv << 4) + bytes;
        hashes->sysv ^= hashes->sysv >> 24 & 0xf0;
    }
}

// The names that come next are fetched on the way, a few with each block.
ALWAYS_INLINE void hash_lanes(const Name *lanes, size_t blocks, const Str *next, const Str *end,
                              Hashes *halves) {
    Hashes low = {0}, high = {0};
    while (blocks--) {
        for (int i = 0; i < 2 && next < end; i++)
            prefetch_str(*next++);
        Block words[LANES / WIDTH][WIDTH];
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES / WIDTH; i++)
            transpose(lanes + i * WIDTH, blocks, words[i]);
#pragma GCC unroll 4
        for (size_t i = 0; i < WIDTH; i++) {
            add_words(&low, words[0][i], words[1][i]);
            add_words(&high, words[2][i], words[3][i]);
        }
    }
    halves[0] = low;
    halves[1] = high;
}

// The same code in registers twice as wide.
AMDGPU_LD_WIDE static void hash_wide_lanes(const Name *lanes, size_t blocks, const Str *next,
                                           const Str *end, Hashes *halves) {
    hash_lanes(lanes, blocks, next, end, halves);
}

static uint32_t seed_after(size_t steps) {
    uint32_t seed = GNU_SEED;
    for (uint32_t factor = GNU_FACTOR; steps; steps >>= 1, factor *= factor)
        seed *= 1 + (factor - 1) * (uint32_t)(steps & 1);
    return seed;
}

// A whole block is copied where the name has one, so that no branch depends on the odd bytes.
static void line_up(Name *lane, Str name) {
    size_t odd = name.size % BLOCK;
    *lane = (Name){name.data + name.size, name.size / BLOCK};
    char *front = (char *)lane->front;
    if (lane->whole_blocks)
        memcpy(front + BLOCK - odd, name.data, BLOCK);
    else
        memcpy(front + BLOCK - odd, name.data, odd);
    memset(lane->front[1], 0, BLOCK);
}

static void hash_batch(const Str *names, size_t count, const Str *fetch_end, NameHash *hashes) {
    enum { HALF = LANES / 2 };
    Name lanes[LANES];
    size_t blocks = 0;
    for (size_t i = 0; i < LANES; i++) {
        Str name = i < count ? names[i] : STR("");
        line_up(&lanes[i], name);
        blocks = max_u64(blocks, (name.size + BLOCK - 1) / BLOCK);
    }
    Hashes halves[2];
    if (count > HALF && system_has_avx2())
        hash_wide_lanes(lanes, blocks, names + count, fetch_end, halves);
    else
        hash_lanes(lanes, blocks, names + count, fetch_end, halves);
    for (size_t i = 0; i < count; i++) {
        hashes[i].gnu = halves[i / HALF].gnu[i % HALF] + seed_after(names[i].size);
        hashes[i].sysv = halves[i / HALF].sysv[i % HALF] & 0x0fffffff;
    }
}

void name_hash_all(const Str *names, size_t count, NameHash *hashes) {
    for (size_t first = 0; first < count; first += LANES)
        hash_batch(names + first, min_u64(LANES, count - first),
                   names + min_u64(first + 2 * LANES, count), hashes + first);
}
