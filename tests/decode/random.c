// Scans arbitrary bytes as a function, and checks what must hold of any result. With libFuzzer this
// is a fuzz target. As a test, it makes seeded programs of the instructions that the scan follows.
#include "decode/function.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (puts("broken: " #condition), abort()))

// The first bytes of an input say what the rest is.
enum { AT_PROCESSOR, AT_FLAGS, AT_ENTRY, AT_END, AT_RELOCATIONS, HEADER_SIZE = 8 };

static const char *const processors[] = {"gfx1100", "gfx900",  "gfx90a",  "gfx950", "gfx1030",
                                         "gfx1170", "gfx1200", "gfx1250", "gfx1310"};

typedef struct {
    const uint8_t *data;
    size_t size;
    FunctionNeeds needs;
} Case;

static void check_address(const FunctionCode *code, CodeAddress address) {
    REQUIRE(address.relocation == NO_RELOCATION || address.relocation < code->relocation_count);
}

static void scan_case(Task *task, void *arg) {
    Case *test = arg;
    const uint8_t *data = test->data;
    uint64_t relocations[32];
    FunctionCode code = {
        .processor = processor_by_name(str_of(processors[data[AT_PROCESSOR] % COUNT(processors)])),
        .code = {(const char *)data + HEADER_SIZE, test->size - HEADER_SIZE},
        .entry = data[AT_ENTRY],
        .end = test->size - HEADER_SIZE - data[AT_END],
        .is_sized = data[AT_FLAGS] & 1,
        .is_kernel = data[AT_FLAGS] & 2,
        .wave_size = data[AT_FLAGS] & 4 ? 64 : 32,
        .link = data[AT_FLAGS] & 8 ? 4 : LINK_REGISTER,
        .relocations = relocations,
    };
    for (uint32_t bits = load32(data + AT_RELOCATIONS); bits; bits &= bits - 1)
        relocations[code.relocation_count++] = 4 * (uint64_t)__builtin_ctz(bits);

    // A scanner that has been used gives the same result as a new one.
    Scanner *scanner = scanner_new(task);
    FunctionNeeds first = function_scan(task, scanner, &code);
    FunctionNeeds needs = test->needs = function_scan(task, scanner, &code);
    REQUIRE(first.frame == needs.frame && first.frame_kind == needs.frame_kind &&
            first.fault == needs.fault && first.calls.count == needs.calls.count &&
            first.taken.count == needs.taken.count && first.named.vgprs == needs.named.vgprs);

    REQUIRE(!needs.size || code.entry + needs.size <= code.code.size);
    REQUIRE(needs.named.vgprs <= needs.indexed.vgprs && needs.named.sgprs <= needs.indexed.sgprs);
    REQUIRE(needs.indexed.vgprs <= code.processor->design->max_vgprs);
    VEC_EACH (call, needs.calls) {
        REQUIRE(call->at >= code.entry && call->at < code.entry + needs.size);
        REQUIRE(call->stack <= needs.frame);
        check_address(&code, call->target);
    }
    VEC_EACH (address, needs.taken)
        check_address(&code, *address);
}

static FunctionNeeds run_case(const uint8_t *data, size_t size) {
    Case test = {data, size};
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    REQUIRE(task_run(&task, scan_case, &test));
    job_finish(&job);
    return test.needs;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
// NOLINTNEXTLINE(misc-use-internal-linkage)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= HEADER_SIZE)
        run_case(data, size);
    return 0;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

// For gfx1100. The bits of `free` are chosen at random.
static const struct {
    uint32_t words[2], free[2];
} patterns[] = {
    {{0xbe844700}, {0x20000}},                    // s_getpc_b64 s[4:5] or s[6:7]
    {{0x8004ff04, 8}, {0x20002, 0x3c}},           // s_add_u32 with a literal
    {{0xf4040102, 0xf8000000}, {0x81}},           // s_load_b64
    {{0xbe9e4904}, {2}},                          // s_swappc_b64
    {{0xbe804804}, {0x1a}},                       // s_setpc_b64
    {{0xbe800000}, {0x270027}},                   // s_mov_b32
    {{0x81208020}, {0x3000}},                     // s_add_i32 s32
    {{0xd7610028, 0x00010004}, {1, 0x622}},       // v_writelane_b32
    {{0xd7600004, 0x00010128}, {0x22, 0x601}},    // v_readlane_b32
    {{0xdc690000, 0x00202800}, {0xc, 0x10100}},   // scratch_store_b32
    {{0xdc510000, 0x28200000}, {0xc, 0x1010000}}, // scratch_load_b32
    {{0x7e000204}, {0x22}},                       // v_mov_b32
    {{0xbfa20000}, {7}},                          // s_cbranch_scc1, forward
    {{0xbfa2fff0}, {15}},                         // and backward
};

int main(void);
int main(void) {
    enum { CASES = 30000, MOST_WORDS = 96 };
    size_t with_calls = 0, with_frames = 0, with_faults = 0;
    for (uint64_t seed = 1; seed <= CASES; seed++) {
        uint64_t state = seed * 0x9e3779b97f4a7c15u;
        uint32_t words[MOST_WORDS + 2] = {0};
        bool is_wild = seed % 3 == 0;
        words[0] = next_random(&state) & (is_wild ? 0x0307ffff : 0x0f00);
        words[1] = UINT32_MAX; // About one word in eight gets a relocation.
        for (int i = 0; i < 3; i++)
            words[1] &= next_random(&state);
        size_t count = 2;
        for (size_t end = 3 + next_random(&state) % (MOST_WORDS - 2); count < end;) {
            size_t pick = next_random(&state) % COUNT(patterns);
            for (size_t i = 0; i < 2 && patterns[pick].words[i]; i++)
                words[count++] =
                    patterns[pick].words[i] ^
                    (next_random(&state) & (is_wild ? ~0u >> 4 : patterns[pick].free[i]));
        }
        // A block of its own size, so that a sanitizer sees any read past its end.
        size_t size = 4 * count - is_wild * (seed % 4);
        uint8_t *data = malloc(size);
        REQUIRE(data);
        FunctionNeeds needs = run_case(memcpy(data, words, size), size);
        free(data);
        with_calls += needs.calls.count > 0;
        with_frames += needs.frame > 0;
        with_faults += needs.fault != SCAN_COMPLETE;
    }
    printf("%zu with calls, %zu with frames, %zu with faults\n", with_calls, with_frames,
           with_faults);
    return with_calls < CASES / 10 || with_frames < CASES / 10 || with_faults > CASES * 9 / 10;
}
