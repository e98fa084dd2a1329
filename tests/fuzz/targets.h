// A target is one of the parsers. It picks out the piece of a case that is to be damaged.
#pragma once

#include "case.h"

typedef struct {
    const char *name;
    bool (*reads)(const Case *test, const Part *part);
    const char *section; // Only this section of an object, if not null.
} FuzzTarget;

// Ends with a null name.
extern const FuzzTarget fuzz_targets[];

bool target_applies(const FuzzTarget *target, Str bytes);

// Changes some bytes, and returns the new size. libFuzzer's LLVMFuzzerMutate is one.
typedef size_t Scrambler(uint8_t *data, size_t size, size_t max_size);

// Damages the case in place, or sometimes changes its options instead. Returns its new size.
size_t target_mutate(const FuzzTarget *target, Scrambler *scramble, unsigned seed, char *data,
                     size_t size);
