// Changing a case, in a buffer of MAX_CASE_SIZE bytes.
#pragma once

#include "targets.h"

// Changes some bytes, and returns the new size. libFuzzer's LLVMFuzzerMutate is one.
typedef size_t Scrambler(uint8_t *data, size_t size, size_t max_size);

// Damages the case in place, or sometimes changes its options instead. Returns its new size.
size_t target_mutate(const FuzzTarget *target, Scrambler *scramble, unsigned seed, char *data,
                     size_t size);
// Adds one of the donor's files as a further input. Returns the new size.
size_t case_adopt(Str donor, unsigned seed, char *data, size_t size);
