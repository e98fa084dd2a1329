// Parses what follows a mnemonic: the operands with their modifiers, and those of the whole line.
#include "as/expr.h"
#include "as/floats.h"
#include "as/isa.h"

static void parse_value(Assembler *as, Isa isa, Argument *argument, bool between_bars) {
    Token ahead = lex_peek(as);
    if (parse_register(as, isa, argument)) {
        argument->kind = ARG_REGISTER;
    } else if (as->token.kind == TOKEN_FLOAT ||
               (token_is(&as->token, "-") && ahead.kind == TOKEN_FLOAT)) {
        argument->kind = ARG_FLOAT;
        argument->real = parse_float(as, 64);
    } else {
        argument->operand = between_bars ? parse_term(as) : parse_operand_expression(as);
        bool known = operand_is_constant(as, &argument->operand, &argument->integer);
        argument->kind = known ? ARG_INTEGER : ARG_DEFERRED;
    }
}

static bool accept_call(Assembler *as, const char *name) {
    if (!token_is(&as->token, name))
        return false;
    Token ahead = lex_peek(as);
    return token_is(&ahead, "(") && lex_accept(as, name) && lex_accept(as, "(");
}

// Before a register or |x| a minus sign is a modifier; before a number it is part of it.
static bool accept_negation(Assembler *as, Isa isa) {
    Token sign = as->token;
    Place after = as->next;
    if (!lex_accept(as, "-"))
        return false;
    Argument unused = {.place = as->token.place};
    bool modifies = token_is(&as->token, "|") || token_is(&as->token, "abs") ||
                    parse_register(as, isa, &unused);
    as->token = sign;
    as->next = after;
    return modifies && lex_accept(as, "-");
}

static Argument parse_source(Assembler *as, Isa isa) {
    Argument argument = {.place = as->token.place};
    bool neg_call = accept_call(as, "neg");
    argument.negated = neg_call || accept_negation(as, isa);
    bool abs_call = accept_call(as, "abs"), bars = !abs_call && lex_accept(as, "|");
    argument.absolute = abs_call || bars;
    parse_value(as, isa, &argument, bars);
    if (argument.absolute)
        lex_expect(as, bars ? "|" : ")");
    if (neg_call)
        lex_expect(as, ")");
    return argument;
}

// The bits of each counter in s_waitcnt; they need not be adjacent.
static const struct {
    const char *name;
    uint16_t masks[ISA_COUNT];
} counters[] = {
    {"vmcnt", {0xc00f, 0xc00f, 0xfc00, 0xfc00}},
    {"expcnt", {0x0070, 0x0070, 0x0007, 0x0007}},
    {"lgkmcnt", {0x0f00, 0x3f00, 0x03f0, 0x03f0}},
};

// A counter that is not named is not waited for: it is all ones.
static Argument parse_counters(Assembler *as, Isa isa) {
    Argument argument = {ARG_INTEGER, as->token.place};
    for (size_t i = 0; i < COUNT(counters); i++)
        argument.integer |= counters[i].masks[isa];
    do {
        size_t i = 0;
        while (!accept_call(as, counters[i].name))
            if (++i == COUNT(counters))
                lex_unexpected(as, "vmcnt(N), expcnt(N) or lgkmcnt(N)");
        unsigned mask = counters[i].masks[isa];
        int64_t value =
            parse_in_range(as, counters[i].name, 0, (1 << __builtin_popcount(mask)) - 1);
        argument.integer |= mask;
        for (; mask; mask &= mask - 1, value >>= 1)
            argument.integer &= value & 1 ? UINT64_MAX : ~(uint64_t)(mask & -mask);
        lex_expect(as, ")");
    } while (lex_accept(as, "&") || lex_accept(as, ",") || !lex_at_end(as));
    return argument;
}

static int64_t parse_multiplier(Assembler *as) {
    Place place = as->token.place;
    int64_t factor = parse_constant(as);
    if (factor != 1 && factor != 2 && factor != 4)
        as_fail(as, place, "the factor must be 1, 2 or 4");
    return factor / 2;
}

static int64_t parse_divisor(Assembler *as) {
    return parse_in_range(as, "divisor", 1, 2) == 2 ? 3 : 0;
}

static int64_t parse_bits(Assembler *as) {
    int64_t bits = 0;
    unsigned count = 0;
    lex_expect(as, "[");
    do
        bits |= parse_in_range(as, "op_sel bit", 0, 1) << count++;
    while (count < 4 && lex_accept(as, ","));
    lex_expect(as, "]");
    return bits;
}

static const struct {
    const char *name;
    ModifierKind kind;
    int64_t (*parse)(Assembler *as); // What follows a colon, or null.
} modifiers[] = {
    {"offset", MODIFIER_OFFSET, parse_constant},
    {"glc", MODIFIER_GLC},
    {"slc", MODIFIER_SLC},
    {"dlc", MODIFIER_DLC},
    {"clamp", MODIFIER_CLAMP},
    {"mul", MODIFIER_SCALE, parse_multiplier},
    {"div", MODIFIER_SCALE, parse_divisor},
    {"op_sel", MODIFIER_OP_SEL, parse_bits},
};

static void parse_modifier(Assembler *as, Line *line) {
    Token name = as->token;
    if (name.kind != TOKEN_NAME)
        lex_unexpected(as, "',' or the end of the line");
    size_t i = 0;
    while (!lex_accept(as, modifiers[i].name))
        if (++i == COUNT(modifiers))
            as_fail(as, name.place, "modifier '%.*s' is not supported, or a ',' is missing",
                    STR_ARG(name.text));
    Modifier *modifier = &line->modifiers[modifiers[i].kind];
    if (modifier->given)
        as_fail(as, name.place, "'%.*s' is given twice", STR_ARG(name.text));
    *modifier = (Modifier){true, name, 1};
    if (modifiers[i].parse) {
        lex_expect(as, ":");
        modifier->value = modifiers[i].parse(as);
    }
}

void parse_line(Assembler *as, Isa isa, const Instruction *instruction, Line *line) {
    if (lex_at_end(as))
        return;
    Token ahead = lex_peek(as);
    if (as->token.kind == TOKEN_NAME && token_is(&ahead, "(")) {
        if (instruction->operands[0] != COUNTERS)
            as_fail(as, as->token.place, "'%.*s(...)' is not supported; write the number",
                    STR_ARG(as->token.text));
        line->arguments[line->count++] = parse_counters(as, isa);
        return;
    }
    do {
        if (line->count == MAX_OPERANDS)
            as_fail(as, as->token.place, "too many operands");
        line->arguments[line->count++] = parse_source(as, isa);
    } while (lex_accept(as, ","));
    while (!lex_at_end(as))
        parse_modifier(as, line);
}
