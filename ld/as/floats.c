// Converts decimal text to the IEEE floating-point formats.
#include "as/floats.h"

#include "as/lexer.h"

#include <math.h>
#include <stdlib.h>

// Hexadecimal, binary and character constants count as integers; "010" is ten.
static bool is_decimal(const Token *token) {
    return token->kind == TOKEN_FLOAT ||
           (token->text.data[0] != '\'' && (token->text.size < 2 || token->text.data[1] <= '9'));
}

double parse_float(Assembler *as, unsigned width) {
    bool negative = !lex_accept(as, "+") && lex_accept(as, "-");
    Token token = as->token;
    if (token.kind != TOKEN_FLOAT && token.kind != TOKEN_INTEGER)
        lex_unexpected(as, "a number");
    const char *text = arena_copy(as->task, token.text);
    double number = !is_decimal(&token) ? (double)token.value
                    : width == 32       ? strtof(text, NULL)
                                        : strtod(text, NULL);
    lex_advance(as);
    return negative ? -number : number;
}

bool float_bits(double number, unsigned width, uint64_t *bits) {
    memcpy(bits, &number, sizeof number);
    if (width == 64 || !__builtin_isfinite(number))
        return __builtin_isfinite(number);
    int fraction_bits = width == 16 ? 10 : 23, bias = width == 16 ? 15 : 127;
    int exponent = number == 0 || ilogb(number) < 1 - bias ? 1 - bias : ilogb(number);
    double exact = ldexp(fabs(number), fraction_bits - exponent), rounded = nearbyint(exact);
    // The leading one of a normal number, and a carry from rounding, add to the exponent.
    uint64_t magnitude = ((uint64_t)(exponent + bias - 1) << fraction_bits) + (uint64_t)rounded;
    *bits = (*bits >> 63 << (width - 1)) | magnitude;
    uint64_t biased = magnitude >> fraction_bits;
    return biased <= 2 * (uint64_t)bias && (biased > 0 || rounded == exact);
}
