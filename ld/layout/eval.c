// Whether a result is an address or a constant follows ld.lld: an address plus or minus a constant
// is an address, as is an address masked or aligned, and everything else is a constant.
#include "layout/eval.h"

#include <inttypes.h>

static Value constant(uint64_t number) {
    return (Value){number};
}

static bool is_constant(Value value) {
    return !value.section || value.is_forced;
}

static Value fault(const Evaluator *evaluator, const Expr *expr, const char *cause,
                   const char *name) {
    if (evaluator->reports)
        source_error(evaluator->task, expr->place, MSG_SCRIPT_EXPRESSION, "%s%s", cause, name);
    return constant(0);
}

static const Symbol *visible_definition(const Link *link, const char *name, bool looks_ahead) {
    const Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    if (!symbol || !symbol_is_defined(symbol))
        return NULL;
    if (!symbol_has(symbol, SYMBOL_BY_SCRIPT) || symbol_has(symbol, SYMBOL_ASSIGNED))
        return symbol;
    const Symbol *original = strmap_get(&link->overridden, str_of(name));
    return symbol_is_defined(original) ? original : looks_ahead ? symbol : NULL;
}

static Value eval_symbol(const Evaluator *evaluator, const Expr *expr) {
    const Symbol *symbol = visible_definition(evaluator->link, expr->name, true);
    if (!symbol)
        return fault(evaluator, expr, "symbol not found: ", expr->name);
    if (symbol->kind == SYMBOL_COMMON ||
        (symbol->kind == SYMBOL_LDS && evaluator->link->config->relocatable))
        return fault(evaluator, expr,
                     "this symbol has no address until the final link: ", expr->name);
    if (symbol->kind != SYMBOL_DEFINED)
        return (Value){symbol->value,
                       .type = symbol->kind == SYMBOL_LDS ? STT_NOTYPE : symbol->type};
    if (!section_has_address(symbol->section) || !section_placed(symbol->section)->output)
        return fault(evaluator, expr, "symbol is in a discarded section: ", expr->name);
    return (Value){symbol_address(symbol), section_placed(symbol->section)->output,
                   .type = symbol->type};
}

static Value eval_section(const Evaluator *evaluator, const Expr *expr) {
    OutputSection *output = strmap_get(&evaluator->link->layout.by_name, str_of(expr->name));
    if (expr->kind == EXPR_SIZEOF)
        return constant(output ? output->size : 0);
    if (!output)
        return fault(evaluator, expr, "undefined section ", expr->name);
    if (expr->kind == EXPR_ALIGNOF)
        return constant(output->align);
    if (expr->kind == EXPR_LOADADDR)
        return constant(output->load_address);
    return (Value){output->address, output};
}

Region *eval_region(const Link *link, const char *name) {
    const char *own = strmap_get(&link->script.region_names, str_of(name));
    VEC_EACH (region, link->layout.regions)
        if (own && text_equal(region->spec->name, own))
            return region;
    return NULL;
}

static Value eval_region_bound(const Evaluator *evaluator, const Expr *expr) {
    const Region *region = eval_region(evaluator->link, expr->name);
    if (!region)
        return fault(evaluator, expr, "memory region not defined: ", expr->name);
    return constant(expr->kind == EXPR_ORIGIN ? region->origin : region->length);
}

uint64_t eval_alignment(const Evaluator *evaluator, const Expr *expr) {
    uint64_t align = max_u64(eval(evaluator, expr).number, 1);
    if (is_power_of_two(align) && align <= MAX_ALIGNMENT)
        return align;
    fault(evaluator, expr, "alignment must be a power of 2 up to 1 GiB, not ",
          text_printf(evaluator->task, "%" PRIu64, align));
    return 1;
}

static Value eval_dot(const Evaluator *evaluator, const Expr *expr) {
    if (!evaluator->section)
        return fault(evaluator, expr, "the location counter has no value here", "");
    return (Value){evaluator->dot, evaluator->section};
}

// For operators whose result is an address if one operand is.
static Value combine(const Evaluator *evaluator, const Expr *expr, Value a, Value b,
                     uint64_t number) {
    if (!is_constant(a) && !is_constant(b))
        return fault(evaluator, expr, "at least one side of the expression must be absolute", "");
    Value lead = !a.section || (a.is_forced && !is_constant(b)) ? b : a;
    return (Value){number, lead.section, lead.is_forced};
}

static Value eval_binary(const Evaluator *evaluator, const Expr *expr) {
    Value left = eval(evaluator, expr->args[0]), right = eval(evaluator, expr->args[1]);
    uint64_t a = left.number, b = right.number;
    switch (expr->kind) {
    case EXPR_ADD:
        return combine(evaluator, expr, left, right, a + b);
    case EXPR_AND:
        return combine(evaluator, expr, left, right, a & b);
    case EXPR_OR:
        return combine(evaluator, expr, left, right, a | b);
    case EXPR_XOR:
        return combine(evaluator, expr, left, right, a ^ b);
    case EXPR_SUBTRACT:
        return (Value){a - b, is_constant(right) ? left.section : NULL, left.is_forced};
    case EXPR_MULTIPLY:
        return constant(a * b);
    case EXPR_DIVIDE:
        return b ? constant(a / b) : fault(evaluator, expr, "division by zero", "");
    case EXPR_REMAINDER:
        return b ? constant(a % b) : fault(evaluator, expr, "modulo by zero", "");
    case EXPR_SHIFT_LEFT:
        return constant(a << b % 64);
    case EXPR_SHIFT_RIGHT:
        return constant(a >> b % 64);
    case EXPR_LESS:
        return constant(a < b);
    case EXPR_LESS_EQUAL:
        return constant(a <= b);
    case EXPR_GREATER:
        return constant(a > b);
    case EXPR_GREATER_EQUAL:
        return constant(a >= b);
    case EXPR_EQUAL:
        return constant(a == b);
    case EXPR_NOT_EQUAL:
        return constant(a != b);
    case EXPR_MIN:
        return constant(min_u64(a, b));
    default:
        return constant(max_u64(a, b));
    }
}

static uint64_t operand(const Evaluator *evaluator, const Expr *expr, size_t index) {
    return eval(evaluator, expr->args[index]).number;
}

Value eval(const Evaluator *evaluator, const Expr *expr) {
    const Layout *layout = &evaluator->link->layout;
    Value value;
    switch (expr->kind) {
    case EXPR_NUMBER:
        return constant(expr->number);
    case EXPR_DOT:
        return eval_dot(evaluator, expr);
    case EXPR_SYMBOL:
        return eval_symbol(evaluator, expr);
    case EXPR_NEGATE:
        return constant(-operand(evaluator, expr, 0));
    case EXPR_NOT:
        return constant(!operand(evaluator, expr, 0));
    case EXPR_COMPLEMENT:
        return constant(~operand(evaluator, expr, 0));
    case EXPR_ABSOLUTE:
        value = eval(evaluator, expr->args[0]);
        value.is_forced = true;
        return value;
    case EXPR_LOG2CEIL:
        value = eval(evaluator, expr->args[0]);
        return constant(value.number < 2 ? 0 : 64 - (unsigned)__builtin_clzll(value.number - 1));
    case EXPR_ALIGN_DOT:
        return constant(
            align_up(eval_dot(evaluator, expr).number, eval_alignment(evaluator, expr->args[0])));
    case EXPR_DATA_SEGMENT_RELRO_END:
        return constant(align_up(eval_dot(evaluator, expr).number, layout->page_size));
    case EXPR_ALIGN:
        value = eval(evaluator, expr->args[0]);
        value.number = align_up(value.number, eval_alignment(evaluator, expr->args[1]));
        return value;
    case EXPR_LOGICAL_AND:
        return constant(operand(evaluator, expr, 0) && operand(evaluator, expr, 1));
    case EXPR_LOGICAL_OR:
        return constant(operand(evaluator, expr, 0) || operand(evaluator, expr, 1));
    case EXPR_CONDITIONAL:
        return eval(evaluator, expr->args[operand(evaluator, expr, 0) ? 1 : 2]);
    case EXPR_ASSERT:
        if (!operand(evaluator, expr, 0) && evaluator->reports)
            source_error(evaluator->task, expr->place, MSG_SCRIPT_ASSERT, "%s", expr->name);
        return constant(evaluator->dot);
    case EXPR_ADDR:
    case EXPR_LOADADDR:
    case EXPR_SIZEOF:
    case EXPR_ALIGNOF:
        return eval_section(evaluator, expr);
    case EXPR_ORIGIN:
    case EXPR_LENGTH:
        return eval_region_bound(evaluator, expr);
    case EXPR_DEFINED:
        return constant(visible_definition(evaluator->link, expr->name, false) != NULL);
    case EXPR_SIZEOF_HEADERS:
        return constant(link_header_room(evaluator->link));
    case EXPR_MAX_PAGE_SIZE:
        return constant(layout->page_size);
    case EXPR_COMMON_PAGE_SIZE:
        return constant(layout->common_page_size);
    default:
        return eval_binary(evaluator, expr);
    }
}

void eval_restart(Evaluator *evaluator) {
    Link *link = evaluator->link;
    VEC_EACH (command, link->assignments)
        symbol_change_flags(symbol_table_find(&link->symbols, str_of((*command)->name)), 0,
                            SYMBOL_ASSIGNED);
    evaluator->section = NULL;
    VEC_EACH (region, link->layout.regions) {
        region->next = region->origin = eval(evaluator, region->spec->origin).number;
        region->length = eval(evaluator, region->spec->length).number;
    }
    evaluator->section = &link->layout.headers;
}

void eval_assign_symbol(const Evaluator *evaluator, const Step *step) {
    Value value = eval(evaluator, step->command->value);
    Symbol *symbol = step->symbol;
    bool is_address = !is_constant(value);
    symbol->kind = is_address ? SYMBOL_DEFINED : SYMBOL_ABSOLUTE;
    symbol->section = is_address ? &value.section->anchor : NULL;
    symbol->value = value.number - (is_address ? value.section->address : 0);
    symbol->type = value.type;
    symbol_change_flags(symbol, SYMBOL_ASSIGNED, 0);
}
