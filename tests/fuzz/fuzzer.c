// libFuzzer's entry points. FUZZ_TARGET names the target; without it, the program lists them.
#include "mutate.h"

#include <stdio.h>
#include <stdlib.h>

Scrambler LLVMFuzzerMutate;
// NOLINTBEGIN(misc-use-internal-linkage): libFuzzer calls them.
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *data, size_t size);
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size, const char *donor,
                                 size_t donor_size, char *out, size_t max_size, unsigned seed);
// NOLINTEND(misc-use-internal-linkage)

static const FuzzTarget *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    for (target = fuzz_targets; target->name; target++)
        if (!name)
            puts(target->name);
        else if (text_equal(name, target->name))
            return 0;
    exit(name != NULL);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    if (!target_applies(target, (Str){data, size}))
        return -1;
    case_run((Str){data, size}, (Conditions){0});
    return 0;
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t max_size, unsigned seed) {
    static char copy[MAX_CASE_SIZE];
    if (size > sizeof copy)
        return size;
    size_t new_size = target_mutate(target, LLVMFuzzerMutate, seed, memcpy(copy, data, size), size);
    if (new_size > max_size)
        return size;
    memcpy(data, copy, new_size);
    return new_size;
}

// libFuzzer asks for this half of the time, and tries something else after 0.
size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size, const char *donor,
                                 size_t donor_size, char *out, size_t max_size, unsigned seed) {
    if (seed % 16 || max_size < MAX_CASE_SIZE || size > MAX_CASE_SIZE)
        return 0;
    return case_adopt((Str){donor, donor_size}, seed, memcpy(out, data, size), size);
}
