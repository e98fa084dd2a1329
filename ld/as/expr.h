// Expressions: parsing, and values as far as they are known.
#pragma once

#include "as/lexer.h"

// An expression with at most one relocation specifier, which applies to the whole of it.
Operand parse_operand_expression(Assembler *as);
// The same, but it stops at any binary operator: what stands between the bars of |x|.
Operand parse_term(Assembler *as);
// With no specifier.
Operand parse_expression(Assembler *as);
// These need the value now.
int64_t parse_constant(Assembler *as);
int64_t parse_in_range(Assembler *as, const char *what, int64_t min, int64_t max);
uint64_t parse_alignment(Assembler *as);
uint64_t parse_log_alignment(Assembler *as);

const Expr *expr_symbol(Assembler *as, AsSymbol *symbol);
const Expr *expr_difference(Assembler *as, AsSymbol *a, AsSymbol *b);
// The `s` of `s`, `s + x` and `s - x`, or null.
AsSymbol *expr_leading_symbol(const Expr *expr);
// The same, but only if it is a global or weak symbol that has been set to a number.
AsSymbol *expr_global_number(const Expr *expr);
// Whether a symbol stands in it outside every subtraction.
bool expr_has_bare_symbol(const Expr *expr);

// Returns null, or why there is no value yet.
const char *expr_try(Assembler *as, const Expr *expr, Value *value);
Value operand_value(Assembler *as, const Operand *operand);
// Whether the operand is a number by now. Its specifier has then been applied.
bool operand_is_constant(Assembler *as, const Operand *operand, uint64_t *number);
uint64_t operand_constant(Assembler *as, const Operand *operand);

static inline bool value_is_number(Value value) {
    return !value.plus && !value.minus;
}

// Whether `bits` bits hold the number, as a signed or as an unsigned one.
static inline bool fits_bits(uint64_t number, unsigned bits) {
    return bits >= 64 || number >> bits == 0 || (int64_t)number >> (bits - 1) == -1;
}
