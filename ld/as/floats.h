// Floating-point numbers in the text, and their bits.
#pragma once

#include "as/state.h"

// A decimal number, with or without a fraction and a sign, rounded once to 32 or 64 bits.
double parse_float(Assembler *as, unsigned width);
// Rounds to nearest in 16, 32 or 64 bits. False on overflow, or if digits are lost by underflow.
bool float_bits(double number, unsigned width, uint64_t *bits);
