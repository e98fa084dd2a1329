// Evaluates script expressions.
//
// Whether a result is an address or a constant follows ld.lld: an address plus or minus a constant
// is an address, as is an address masked or aligned, and everything else is a constant.
//
// While symbols are bound there are no addresses. Whatever would need one sets `needs_layout`:
// only naming a symbol, and moving within its section by a constant, do without.
#include "layout/eval.h"

#include "symbols/redirect.h"
#include "symbols/reserved.h"

#include <inttypes.h>

static Value constant(uint64_t number) {
    return (Value){number};
}

static bool is_constant(Value value) {
    return !value.section || value.is_forced;
}

static Value fault(Evaluator *evaluator, const Expr *expr, const char *cause, const char *name) {
    evaluator->needs_layout = true; // So the last walk gets to report it.
    if (evaluator->reports)
        source_error(evaluator->task, expr->place, MSG_SCRIPT_EXPRESSION, "%s%s", cause, name);
    return constant(0);
}

// The definition that an expression sees at this point of the script. If it `looks_ahead`, that may
// come from an assignment further down, as the previous walk left it.
static const Symbol *visible_definition(Evaluator *evaluator, const char *name, bool looks_ahead) {
    const Link *link = evaluator->link;
    // Under --wrap=f, `f = f + 4` and `__wrap_f = f` both mean the real f.
    const Symbol *replacement = redirect_find(link, name), *target = evaluator->target;
    if (replacement && replacement != target && !(target && text_equal(target->name, name)))
        name = replacement->name;
    const ScriptSymbol *assigned = strmap_get(&link->layout.symbols_by_name, str_of(name));
    if (!assigned) {
        const Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
        if (symbol && symbol_is_defined(symbol))
            return symbol;
        evaluator->needs_layout |= reserved_bounded_section(name) != NULL;
        return NULL;
    }
    bool has_original = symbol_is_defined(&assigned->original);
    evaluator->needs_layout |= link->layout.assignments_may_move &&
                               (has_original || assigned->is_reassigned || !looks_ahead);
    if (!assigned->is_assigned && has_original)
        return &assigned->original;
    return assigned->is_assigned || looks_ahead ? &assigned->latest : NULL;
}

static Value eval_symbol(Evaluator *evaluator, const Expr *expr) {
    const Symbol *symbol = visible_definition(evaluator, expr->name, true);
    if (!symbol) {
        evaluator->undefined = expr;
        return fault(evaluator, expr, "symbol not found: ", expr->name);
    }
    if (symbol->kind == SYMBOL_COMMON ||
        (symbol->kind == SYMBOL_LDS && evaluator->link->config->relocatable))
        return fault(evaluator, expr,
                     "this symbol has no address until the final link: ", expr->name);
    evaluator->needs_layout |= symbol_is_late(symbol) || symbol->kind == SYMBOL_LDS;
    if (symbol->kind != SYMBOL_DEFINED)
        return (Value){symbol->value,
                       .type = symbol->kind == SYMBOL_LDS ? STT_NOTYPE : symbol->type};
    OutputSection *output = section_placed(symbol->section)->output;
    if (!section_has_address(symbol->section) || !(output || evaluator->is_binding))
        return fault(evaluator, expr, "symbol is in a discarded section: ", expr->name);
    if (evaluator->is_binding)
        return (Value){symbol->value, symbol->section, .type = symbol->type};
    return (Value){symbol_address(symbol), &output->anchor, .type = symbol->type};
}

static Value eval_section(Evaluator *evaluator, const Expr *expr) {
    OutputSection *output = strmap_get(&evaluator->link->layout.by_name, str_of(expr->name));
    evaluator->needs_layout = true;
    if (expr->kind == EXPR_SIZEOF)
        return constant(output ? output->size : 0);
    if (!output)
        return fault(evaluator, expr, "undefined section ", expr->name);
    if (expr->kind == EXPR_ALIGNOF)
        return constant(output->align);
    if (expr->kind == EXPR_LOADADDR)
        return constant(output->load_address);
    return (Value){output->address, &output->anchor};
}

Region *eval_region(const Link *link, const char *name) {
    const char *own = strmap_get(&link->script.region_names, str_of(name));
    VEC_EACH (region, link->layout.regions)
        if (own && text_equal(region->spec->name, own))
            return region;
    return NULL;
}

static Value eval_region_bound(Evaluator *evaluator, const Expr *expr) {
    const Region *region = eval_region(evaluator->link, expr->name);
    if (!region)
        return fault(evaluator, expr, "memory region not defined: ", expr->name);
    evaluator->needs_layout |= region->needs_layout;
    return constant(expr->kind == EXPR_ORIGIN ? region->origin : region->length);
}

// For a use of the value as a plain number.
static uint64_t number_of(Evaluator *evaluator, Value value) {
    evaluator->needs_layout |= value.section != NULL;
    return value.number;
}

// For an address plus or minus a constant. Past the end of a section, or among strings that will be
// merged, only the layout can say what lies there.
static Value moved(Evaluator *evaluator, Value value) {
    const Section *section = value.section;
    evaluator->needs_layout |=
        section && (section->kind != SECTION_PLAIN || value.number > section->size);
    return value;
}

uint64_t eval_alignment(Evaluator *evaluator, const Expr *expr) {
    uint64_t align = max_u64(number_of(evaluator, eval(evaluator, expr)), 1);
    if (is_power_of_two(align) && align <= MAX_ALIGNMENT)
        return align;
    fault(evaluator, expr, "alignment must be a power of 2 up to 1 GiB, not ",
          text_printf(evaluator->task, "%" PRIu64, align));
    return 1;
}

static Value eval_dot(Evaluator *evaluator, const Expr *expr) {
    if (!evaluator->section)
        return fault(evaluator, expr, "the location counter has no value here", "");
    evaluator->needs_layout = true;
    return (Value){evaluator->dot, &evaluator->section->anchor};
}

// For operators whose result is an address if one operand is.
static Value combine(Evaluator *evaluator, const Expr *expr, Value a, Value b, uint64_t number) {
    if (!is_constant(a) && !is_constant(b))
        return fault(evaluator, expr, "at least one side of the expression must be absolute", "");
    Value lead = !a.section || (a.is_forced && !is_constant(b)) ? b : a;
    return (Value){number, lead.section, lead.is_forced};
}

static Value eval_binary(Evaluator *evaluator, const Expr *expr) {
    Value left = eval(evaluator, expr->args[0]), right = eval(evaluator, expr->args[1]);
    if (expr->kind == EXPR_ADD)
        return moved(evaluator, combine(evaluator, expr, left, right, left.number + right.number));
    uint64_t b = number_of(evaluator, right);
    if (expr->kind == EXPR_SUBTRACT)
        return moved(evaluator, (Value){left.number - b, is_constant(right) ? left.section : NULL,
                                        left.is_forced});
    uint64_t a = number_of(evaluator, left);
    switch (expr->kind) {
    case EXPR_AND:
        return combine(evaluator, expr, left, right, a & b);
    case EXPR_OR:
        return combine(evaluator, expr, left, right, a | b);
    case EXPR_XOR:
        return combine(evaluator, expr, left, right, a ^ b);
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

static uint64_t operand(Evaluator *evaluator, const Expr *expr, size_t index) {
    return number_of(evaluator, eval(evaluator, expr->args[index]));
}

static Value eval_node(Evaluator *evaluator, const Expr *expr) {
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
        value.number = number_of(evaluator, value);
        value.is_forced = true;
        return value;
    case EXPR_LOG2CEIL:
        value = constant(operand(evaluator, expr, 0));
        return constant(value.number < 2 ? 0 : 64 - (unsigned)__builtin_clzll(value.number - 1));
    case EXPR_ALIGN_DOT:
        return constant(
            align_up(eval_dot(evaluator, expr).number, eval_alignment(evaluator, expr->args[0])));
    case EXPR_DATA_SEGMENT_RELRO_END:
        return constant(align_up(eval_dot(evaluator, expr).number, layout->page_size));
    case EXPR_ALIGN:
        value = eval(evaluator, expr->args[0]);
        value.number =
            align_up(number_of(evaluator, value), eval_alignment(evaluator, expr->args[1]));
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
        evaluator->needs_layout = true;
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
        return constant(visible_definition(evaluator, expr->name, false) != NULL);
    case EXPR_SIZEOF_HEADERS:
        evaluator->needs_layout = true;
        return constant(link_header_room(evaluator->link));
    case EXPR_MAX_PAGE_SIZE:
        return constant(layout->page_size);
    case EXPR_COMMON_PAGE_SIZE:
        return constant(layout->common_page_size);
    default:
        return eval_binary(evaluator, expr);
    }
}

typedef struct {
    Evaluator *evaluator;
    const Expr *expr;
    Value result;
} DeepEval;

static void eval_deep(Task *task, void *arg) {
    (void)task;
    DeepEval *call = arg;
    call->evaluator->has_deep_stack = true;
    call->result = eval_node(call->evaluator, call->expr);
    call->evaluator->has_deep_stack = false;
}

Value eval(Evaluator *evaluator, const Expr *expr) {
    enum { SHALLOW_HEIGHT = 32, STACK_PER_LEVEL = 2048 };
    if (expr->height <= SHALLOW_HEIGHT || evaluator->has_deep_stack)
        return eval_node(evaluator, expr);
    DeepEval call = {evaluator, expr};
    task_with_stack(evaluator->task, (size_t)expr->height * STACK_PER_LEVEL, eval_deep, &call);
    return call.result;
}

void eval_restart(Evaluator *evaluator) {
    Layout *layout = &evaluator->link->layout;
    VEC_EACH (assigned, layout->symbols)
        (*assigned)->is_assigned = false;
    evaluator->section = NULL;
    VEC_EACH (region, layout->regions) {
        evaluator->needs_layout = false;
        region->next = region->origin = number_of(evaluator, eval(evaluator, region->spec->origin));
        region->length = number_of(evaluator, eval(evaluator, region->spec->length));
        region->needs_layout = evaluator->needs_layout;
    }
    evaluator->section = &layout->headers;
}

void eval_assign_symbol(Evaluator *evaluator, const Statement *statement) {
    ScriptSymbol *assigned = statement->symbol;
    evaluator->needs_layout =
        assigned->is_reassigned && evaluator->link->layout.assignments_may_move;
    evaluator->target = assigned->symbol;
    Value value = eval(evaluator, statement->command->value);
    evaluator->target = NULL;
    Symbol *latest = &assigned->latest;
    latest->section = is_constant(value) ? NULL : value.section;
    latest->kind = latest->section ? SYMBOL_DEFINED : SYMBOL_ABSOLUTE;
    const OutputSection *output = latest->section ? latest->section->output : NULL;
    latest->value = value.number - (output ? output->address : 0);
    latest->type = value.type;
    symbol_change_flags(latest, evaluator->needs_layout ? SYMBOL_LATE : 0, SYMBOL_LATE);
    assigned->is_assigned = true;
}
