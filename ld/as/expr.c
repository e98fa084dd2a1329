// Parsing and evaluating expressions, with the operators and precedence of the GNU assembler.
//
// A specifier may follow any term, but it belongs to the whole operand: the parser passes it up
// beside the tree, through those operators that only add a number to what it marks.
#include "as/expr.h"

#include "as/symbols.h"

#include <inttypes.h>

// A variable that waits for a symbol is worked out again at each use, so that work needs a limit.
enum { VISITS_PER_NODE = 8, SPARE_VISITS = 1 << 25 };

// clang-format off
typedef enum {
    OP_EITHER, OP_BOTH, OP_EQ, OP_NE, OP_LT, OP_LE, OP_GT, OP_GE, OP_ADD, OP_SUB,
    OP_OR, OP_XOR, OP_AND, OP_MUL, OP_DIV, OP_MOD, OP_SHL, OP_SHR,
} Operation;

typedef struct Operator {
    const char *sign;
    unsigned precedence;
    Operation operation;
} Operator;

// Indexed by operation; a second spelling comes last.
static const Operator operators[] = {
    {"||", 1, OP_EITHER},
    {"&&", 2, OP_BOTH},
    {"==", 3, OP_EQ}, {"!=", 3, OP_NE}, {"<", 3, OP_LT}, {"<=", 3, OP_LE}, {">", 3, OP_GT},
    {">=", 3, OP_GE},
    {"+", 4, OP_ADD}, {"-", 4, OP_SUB},
    {"|", 5, OP_OR}, {"^", 5, OP_XOR}, {"&", 5, OP_AND},
    {"*", 6, OP_MUL}, {"/", 6, OP_DIV}, {"%", 6, OP_MOD}, {"<<", 6, OP_SHL}, {">>", 6, OP_SHR},
    {"<>", 3, OP_NE},
};

// A comparison that holds is -1. The caller has ruled out a division by zero.
static uint64_t compute(Operation operation, uint64_t a, uint64_t b) {
    int64_t x = (int64_t)a, y = (int64_t)b;
    switch (operation) {
    case OP_EITHER: return a || b;
    case OP_BOTH: return a && b;
    case OP_EQ: return -(uint64_t)(x == y);
    case OP_NE: return -(uint64_t)(x != y);
    case OP_LT: return -(uint64_t)(x < y);
    case OP_LE: return -(uint64_t)(x <= y);
    case OP_GT: return -(uint64_t)(x > y);
    case OP_GE: return -(uint64_t)(x >= y);
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_AND: return a & b;
    case OP_MUL: return a * b;
    case OP_DIV: return y == -1 ? -a : (uint64_t)(x / y);
    case OP_MOD: return y == -1 ? 0 : (uint64_t)(x % y);
    case OP_SHL: return b < 64 ? a << b : 0;
    case OP_SHR: return b < 64 ? a >> b : 0;
    }
    return 0;
}
// clang-format on

static const Expr *expr_new(Assembler *as, Expr value) {
    Expr *expr = NEW(as->task, Expr);
    *expr = value;
    as->nodes_made++;
    return expr;
}

static Operand number_at(Assembler *as, Place place, uint64_t number) {
    return (Operand){NULL, expr_new(as, (Expr){EXPR_NUMBER, .number = number}), place};
}

const Expr *expr_symbol(Assembler *as, AsSymbol *symbol) {
    return expr_new(as, (Expr){EXPR_SYMBOL, .symbol = symbol});
}

const Expr *expr_difference(Assembler *as, AsSymbol *a, AsSymbol *b) {
    return expr_new(as, (Expr){EXPR_BINARY, 1, .op = &operators[OP_SUB], .left = expr_symbol(as, a),
                               .right = expr_symbol(as, b)});
}

static _Noreturn void fail_too_deep(Assembler *as, Place place) {
    as_fail(as, place, "the expression nests more than %d deep", MAX_NESTING);
}

static _Noreturn void fail_second_specifier(Assembler *as, Place place) {
    as_fail(as, place, "a second relocation specifier: one operand makes one relocation");
}

static Operand combine(Assembler *as, Token sign, Operation operation, Operand a, Operand b) {
    if (a.specifier && b.specifier)
        fail_second_specifier(as, b.place);
    bool passes = operation == OP_ADD || (operation == OP_SUB && !b.specifier);
    if ((a.specifier || b.specifier) && !passes)
        as_fail(as, sign.place,
                "a relocation specifier cannot stand under '%.*s'; put it after the whole operand",
                STR_ARG(sign.text));
    Expr expr = {EXPR_BINARY, (unsigned)max_u64(a.expr->depth, b.expr->depth) + 1,
                 .op = &operators[operation], .left = a.expr, .right = b.expr};
    if (a.expr->kind == EXPR_NUMBER && b.expr->kind == EXPR_NUMBER && b.expr->number)
        expr = (Expr){EXPR_NUMBER, .number = compute(operation, a.expr->number, b.expr->number)};
    if (expr.depth > MAX_NESTING)
        fail_too_deep(as, sign.place);
    return (Operand){a.specifier ? a.specifier : b.specifier, expr_new(as, expr), a.place};
}

static const amdgpu_reloc *parse_specifier(Assembler *as) {
    Place place = as->token.place;
    Str name = {as->token.text.data + 1, 0};
    while (lex_accept(as, "@")) {
        if (as->token.kind != TOKEN_NAME)
            lex_unexpected(as, "a relocation specifier");
        if (amdgpu_reloc_by_specifier(name.data, name.size))
            fail_second_specifier(as, as->token.place);
        name.size = (size_t)(as->token.text.data - name.data) + as->token.text.size;
        lex_advance(as);
    }
    const amdgpu_reloc *row = amdgpu_reloc_by_specifier(name.data, name.size);
    if (!row)
        as_fail(as, place, "unknown relocation specifier '@%.*s'", STR_ARG(name));
    return row;
}

// Unary operators are written with binary ones, so that the tree has one kind of inner node.
static Operand parse_primary(Assembler *as) {
    Token token = as->token;
    Place place = token.place;
    if (lex_accept(as, "(")) {
        Operand inner = parse_operand_expression(as);
        lex_expect(as, ")");
        return (Operand){inner.specifier, inner.expr, place};
    }
    if (lex_accept(as, "+"))
        return parse_term(as);
    if (lex_accept(as, "-"))
        return combine(as, token, OP_SUB, number_at(as, place, 0), parse_term(as));
    if (lex_accept(as, "~"))
        return combine(as, token, OP_XOR, number_at(as, place, UINT64_MAX), parse_term(as));
    if (lex_accept(as, "!")) {
        Operand is_zero = combine(as, token, OP_EQ, number_at(as, place, 0), parse_term(as));
        return combine(as, token, OP_AND, is_zero, number_at(as, place, 1));
    }
    if (token.kind == TOKEN_INTEGER) {
        lex_advance(as);
        return number_at(as, place, token.value);
    }
    return (Operand){NULL, expr_symbol(as, parse_symbol_use(as)), place};
}

Operand parse_term(Assembler *as) {
    if (++as->nesting > MAX_NESTING)
        fail_too_deep(as, as->token.place);
    Operand term = parse_primary(as);
    if (token_is(&as->token, "@")) {
        if (term.specifier)
            fail_second_specifier(as, as->token.place);
        term.specifier = parse_specifier(as);
    }
    as->nesting--;
    return term;
}

static const Operator *operator_of(const Token *token) {
    for (size_t i = 0; token->kind == TOKEN_SIGN && i < COUNT(operators); i++)
        if (token_is(token, operators[i].sign))
            return &operators[i];
    return NULL;
}

static Operand parse_above(Assembler *as, unsigned precedence) {
    Operand left = parse_term(as);
    for (const Operator *op; (op = operator_of(&as->token)) && op->precedence > precedence;) {
        Token sign = as->token;
        lex_advance(as);
        left = combine(as, sign, op->operation, left, parse_above(as, op->precedence));
    }
    return left;
}

Operand parse_operand_expression(Assembler *as) {
    return parse_above(as, 0);
}

Operand parse_expression(Assembler *as) {
    Operand operand = parse_operand_expression(as);
    if (operand.specifier)
        as_fail(as, operand.place, "a relocation specifier is not allowed here");
    return operand;
}

int64_t parse_constant(Assembler *as) {
    Operand operand = parse_operand_expression(as);
    return (int64_t)operand_constant(as, &operand);
}

int64_t parse_in_range(Assembler *as, const char *what, int64_t min, int64_t max) {
    Place place = as->token.place;
    int64_t value = parse_constant(as);
    if (value < min || value > max)
        as_fail(as, place, "%s out of range: %" PRId64 " is not in [%" PRId64 ", %" PRId64 "]",
                what, value, min, max);
    return value;
}

uint64_t parse_alignment(Assembler *as) {
    Place place = as->token.place;
    uint64_t align = (uint64_t)parse_in_range(as, "alignment", 0, (int64_t)1 << 31);
    if (align && !is_power_of_two(align))
        as_fail(as, place, "alignment %" PRIu64 " is not a power of two", align);
    return max_u64(align, 1);
}

uint64_t parse_log_alignment(Assembler *as) {
    return (uint64_t)1 << parse_in_range(as, "alignment exponent", 0, 31);
}

AsSymbol *expr_leading_symbol(const Expr *expr) {
    while (expr->kind == EXPR_BINARY &&
           (expr->op->operation == OP_ADD || expr->op->operation == OP_SUB))
        expr = expr->left;
    return expr->kind == EXPR_SYMBOL ? expr->symbol : NULL;
}

AsSymbol *expr_global_number(const Expr *expr) {
    AsSymbol *symbol = expr_leading_symbol(expr);
    return symbol && symbol->settled && !symbol->section && symbol_binding(symbol) != STB_LOCAL
               ? symbol
               : NULL;
}

bool expr_has_bare_symbol(const Expr *expr) {
    if (expr->kind != EXPR_BINARY)
        return expr->kind == EXPR_SYMBOL;
    return expr->op->operation != OP_SUB &&
           (expr_has_bare_symbol(expr->left) || expr_has_bare_symbol(expr->right));
}

static const char *evaluate(Assembler *as, const Expr *expr, Value *value, unsigned depth);

// A variable that is an address acts as a label there, so a relocation can name it.
static const char *evaluate_variable(Assembler *as, AsSymbol *symbol, unsigned depth) {
    if (symbol->settled || symbol->cached_in == as->evaluations)
        return NULL;
    if (symbol->evaluating)
        return "a symbol is defined in terms of itself";
    if (as->nodes_visited > VISITS_PER_NODE * as->nodes_made + SPARE_VISITS)
        return "variables that wait for other symbols take too many steps; define those above";
    Value value;
    symbol->evaluating = true;
    const char *fault = evaluate(as, symbol->expr, &value, depth + 1);
    symbol->evaluating = false;
    if (fault)
        return fault;
    if (!value.minus && (!value.plus || value.plus->section)) {
        symbol->settled = true;
        symbol->value = value.number;
        if (value.plus) {
            symbol->section = value.plus->section;
            symbol->value += value.plus->value;
            value = (Value){symbol};
        }
    }
    symbol->cached = value;
    symbol->cached_in = as->evaluations;
    return NULL;
}

// No size changes after it is chosen, so the distance within a section is final at once.
static void cancel(AsSymbol **plus, AsSymbol **minus, uint64_t *number) {
    AsSymbol *a = *plus, *b = *minus;
    if (a && b && (a == b || (a->section && a->section == b->section))) {
        *number += a->value - b->value;
        *plus = *minus = NULL;
    }
}

static const char *add_values(Value a, Value b, Value *sum) {
    uint64_t number = a.number + b.number;
    cancel(&a.plus, &b.minus, &number);
    cancel(&b.plus, &a.minus, &number);
    if ((a.plus && b.plus) || (a.minus && b.minus))
        return "a relocation cannot add two symbols";
    *sum = (Value){a.plus ? a.plus : b.plus, a.minus ? a.minus : b.minus, number};
    return NULL;
}

static const char *evaluate_binary(Operation operation, Value a, Value b, Value *value) {
    if (operation == OP_ADD)
        return add_values(a, b, value);
    if (operation == OP_SUB)
        return add_values(a, (Value){b.minus, b.plus, -b.number}, value);
    if (!value_is_number(a) || !value_is_number(b))
        return "only + and - apply to an address or an undefined symbol";
    if ((operation == OP_DIV || operation == OP_MOD) && b.number == 0)
        return "division by zero";
    *value = (Value){.number = compute(operation, a.number, b.number)};
    return NULL;
}

static const char *evaluate(Assembler *as, const Expr *expr, Value *value, unsigned depth) {
    if (depth > MAX_NESTING)
        return "symbols are defined through too long a chain of others";
    as->nodes_visited++;
    const char *fault = NULL;
    if (expr->kind == EXPR_NUMBER) {
        *value = (Value){.number = expr->number};
    } else if (expr->kind == EXPR_BINARY) {
        Value a, b;
        if (!(fault = evaluate(as, expr->left, &a, depth + 1)) &&
            !(fault = evaluate(as, expr->right, &b, depth + 1)))
            fault = evaluate_binary(expr->op->operation, a, b, value);
    } else if (expr->symbol->kind == SYM_VARIABLE) {
        fault = evaluate_variable(as, expr->symbol, depth);
        *value = expr->symbol->cached;
    } else {
        *value = (Value){expr->symbol};
    }
    return fault;
}

const char *expr_try(Assembler *as, const Expr *expr, Value *value) {
    as->evaluations++;
    return evaluate(as, expr, value, 0);
}

Value operand_value(Assembler *as, const Operand *operand) {
    Value value = {0};
    const char *fault = expr_try(as, operand->expr, &value);
    if (fault)
        as_fail(as, operand->place, "%s", fault);
    return value;
}

bool operand_is_constant(Assembler *as, const Operand *operand, uint64_t *number) {
    const amdgpu_reloc *row = operand->specifier;
    Value value;
    if (expr_try(as, operand->expr, &value) || !value_is_number(value) ||
        (row && (row->form != AMDGPU_RELOC_ABS || expr_global_number(operand->expr))))
        return false;
    *number = value.number;
    if (row) {
        int64_t unused;
        *number = 0;
        amdgpu_reloc_apply(row, &(amdgpu_reloc_inputs){.S = value.number}, number, &unused);
    }
    return true;
}

uint64_t operand_constant(Assembler *as, const Operand *operand) {
    uint64_t number;
    if (operand_is_constant(as, operand, &number))
        return number;
    Value value = operand_value(as, operand);
    const AsSymbol *both[] = {value.plus, value.minus};
    for (size_t i = 0; i < COUNT(both); i++)
        if (both[i] && both[i]->kind == SYM_UNDEFINED)
            as_fail(as, operand->place, "expected a constant, but '%.*s' is not defined above",
                    STR_ARG(both[i]->name));
    as_fail(as, operand->place, "expected a constant, not an address");
}
