// Parses expressions, with the precedence of C, and the assignments that hold them.
#include "script/parser.h"

#include "base/number.h"

// A level of nesting can hold a call for each precedence. Past a few levels, which fit any thread,
// the parser makes sure of the stack for all the rest.
enum { MAX_NESTING = 256, SHALLOW_NESTING = 8, STACK_PER_NESTING = 8192 };

typedef struct {
    const char *text;
    ExprKind kind;
    uint8_t precedence;
    bool can_assign; // As in +=
} Operator;

// One that starts another comes after it.
static const Operator operators[] = {
    {"*", EXPR_MULTIPLY, 10, true},
    {"/", EXPR_DIVIDE, 10, true},
    {"%", EXPR_REMAINDER, 10},
    {"+", EXPR_ADD, 9, true},
    {"-", EXPR_SUBTRACT, 9, true},
    {"<<", EXPR_SHIFT_LEFT, 8, true},
    {">>", EXPR_SHIFT_RIGHT, 8, true},
    {"<=", EXPR_LESS_EQUAL, 7},
    {">=", EXPR_GREATER_EQUAL, 7},
    {"<", EXPR_LESS, 7},
    {">", EXPR_GREATER, 7},
    {"==", EXPR_EQUAL, 6},
    {"!=", EXPR_NOT_EQUAL, 6},
    {"&&", EXPR_LOGICAL_AND, 2},
    {"||", EXPR_LOGICAL_OR, 1},
    {"&", EXPR_AND, 5, true},
    {"^", EXPR_XOR, 4, true},
    {"|", EXPR_OR, 3, true},
};

static const Keyword unary_operators[] = {
    {"-", EXPR_NEGATE}, {"!", EXPR_NOT}, {"~", EXPR_COMPLEMENT}, {0}};

typedef struct {
    const char *name;
    ExprKind kind;
    // A letter for each: e is an expression, n a name, and a capital is read but not kept.
    const char *parameters;
} Function;

static const Function functions[] = {
    {"ABSOLUTE", EXPR_ABSOLUTE, "e"},
    {"ADDR", EXPR_ADDR, "n"},
    {"ALIGNOF", EXPR_ALIGNOF, "n"},
    {"ASSERT", EXPR_ASSERT, "en"},
    {"DATA_SEGMENT_ALIGN", EXPR_ALIGN_DOT, "eE"},
    {"DATA_SEGMENT_END", EXPR_DOT, "E"},
    {"DATA_SEGMENT_RELRO_END", EXPR_DATA_SEGMENT_RELRO_END, "EE"},
    {"DEFINED", EXPR_DEFINED, "n"},
    {"LENGTH", EXPR_LENGTH, "n"},
    {"LOADADDR", EXPR_LOADADDR, "n"},
    {"LOG2CEIL", EXPR_LOG2CEIL, "e"},
    {"MAX", EXPR_MAX, "ee"},
    {"MIN", EXPR_MIN, "ee"},
    {"ORIGIN", EXPR_ORIGIN, "n"},
    {"SIZEOF", EXPR_SIZEOF, "n"},
};

static const Expr *make(Task *task, Expr expr) {
    expr.height = 1;
    for (size_t i = 0; i < COUNT(expr.args) && expr.args[i]; i++)
        expr.height = (uint32_t)max_u64(expr.height, expr.args[i]->height + 1);
    if (expr.height > MAX_EXPR_HEIGHT)
        source_fail(task, expr.place, MSG_SCRIPT_LIMIT,
                    "the expression chains more than %d operations", MAX_EXPR_HEIGHT);
    Expr *made = NEW(task, Expr);
    *made = expr;
    return made;
}

const Expr *expr_number(Task *task, SourcePlace place, uint64_t number) {
    return make(task, (Expr){EXPR_NUMBER, .place = place, .number = number});
}

static const Expr *make_reference(Task *task, Token token) {
    if (str_equal(token.text, STR(".")))
        return make(task, (Expr){EXPR_DOT, .place = token.place});
    return make(task,
                (Expr){EXPR_SYMBOL, .place = token.place, .name = arena_copy(task, token.text)});
}

// 0x1f, 1fH, 31, 4K or 2M. As in ld.lld, a leading 0 does not mean octal.
static bool read_number(Str text, uint64_t *number) {
    int suffix = text.data[text.size - 1] | 0x20;
    uint64_t scale = suffix == 'k' ? 1 << 10 : suffix == 'm' ? 1 << 20 : 1;
    bool has_prefix = text.size > 2 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x';
    text.size -= scale > 1 || suffix == 'h';
    return number_parse(str_skip(text, has_prefix ? 2 : 0), has_prefix || suffix == 'h' ? 16 : 10,
                        number) &&
           !__builtin_mul_overflow(*number, scale, number);
}

static const Expr *parse_call(Parser *parser, const Function *function, SourcePlace place) {
    Lexer *lexer = &parser->lexer;
    Expr call = {function->kind, .place = place};
    size_t count = 0;
    for (const char *parameter = function->parameters; *parameter; parameter++) {
        lexer_expect(lexer, parameter == function->parameters ? "(" : ",");
        if (*parameter == 'n')
            call.name =
                lexer_name(lexer, WORD_PATTERN, call.kind == EXPR_ASSERT ? "a message" : "a name");
        else if (*parameter == 'e')
            call.args[count++] = parse_expr(parser);
        else
            parse_expr(parser);
    }
    lexer_expect(lexer, ")");
    parser->script->has_relro_end |= call.kind == EXPR_DATA_SEGMENT_RELRO_END;
    parser->script->has_alignof |= call.kind == EXPR_ALIGNOF;
    if (call.kind == EXPR_ADDR || call.kind == EXPR_LOADADDR)
        VEC_PUSH(parser->task, parser->script->addressed_sections, call.name);
    return make(parser->task, call);
}

static const Expr *parse_align(Parser *parser, SourcePlace place) {
    lexer_expect(&parser->lexer, "(");
    Expr align = {EXPR_ALIGN_DOT, .place = place, .args = {parse_expr(parser)}};
    if (lexer_accept(&parser->lexer, ",")) {
        align.kind = EXPR_ALIGN;
        align.args[1] = parse_expr(parser);
    }
    lexer_expect(&parser->lexer, ")");
    return make(parser->task, align);
}

static const Expr *parse_constant(Parser *parser, SourcePlace place) {
    static const Keyword constants[] = {
        {"MAXPAGESIZE", EXPR_MAX_PAGE_SIZE}, {"COMMONPAGESIZE", EXPR_COMMON_PAGE_SIZE}, {0}};
    lexer_expect(&parser->lexer, "(");
    const Keyword *constant = lexer_accept_keyword(&parser->lexer, WORD_SYMBOL, constants);
    if (!constant)
        lexer_fail_expected(&parser->lexer, "MAXPAGESIZE or COMMONPAGESIZE");
    lexer_expect(&parser->lexer, ")");
    return make(parser->task, (Expr){constant->value, .place = place});
}

// No option moves a segment by name, so this is always its second argument.
static const Expr *parse_segment_start(Parser *parser) {
    lexer_expect(&parser->lexer, "(");
    lexer_word(&parser->lexer, WORD_PATTERN, "a segment's name");
    lexer_expect(&parser->lexer, ",");
    const Expr *fallback = parse_expr(parser);
    lexer_expect(&parser->lexer, ")");
    return fallback;
}

static const Expr *parse_word(Parser *parser) {
    Task *task = parser->task;
    Token token = lexer_word(&parser->lexer, WORD_SYMBOL, "an expression");
    if (token.is_quoted)
        return make_reference(task, token);
    if (token.text.data[0] >= '0' && token.text.data[0] <= '9') {
        uint64_t number = 0;
        if (!read_number(token.text, &number))
            source_fail(task, token.place, MSG_SCRIPT_SYNTAX,
                        "malformed number, or one of more than 64 bits: %.*s", STR_ARG(token.text));
        return expr_number(task, token.place, number);
    }
    for (size_t i = 0; i < COUNT(functions); i++)
        if (token_is(token, functions[i].name))
            return parse_call(parser, &functions[i], token.place);
    if (token_is(token, "ALIGN"))
        return parse_align(parser, token.place);
    if (token_is(token, "CONSTANT"))
        return parse_constant(parser, token.place);
    if (token_is(token, "SEGMENT_START"))
        return parse_segment_start(parser);
    if (token_is(token, "SIZEOF_HEADERS"))
        return make(task, (Expr){EXPR_SIZEOF_HEADERS, .place = token.place});
    if ((token_is(token, "NEXT") || token_is(token, "BLOCK")) && lexer_sees(&parser->lexer, "("))
        source_fail(task, token.place, MSG_UNSUPPORTED_COMMAND, "%.*s is not supported; use ALIGN",
                    STR_ARG(token.text));
    return make_reference(task, token);
}

static const Expr *parse_unary(Parser *parser) {
    SourcePlace place = lexer_place(&parser->lexer);
    if (lexer_sees(&parser->lexer, "("))
        return parse_enclosed_expr(parser);
    if (lexer_accept(&parser->lexer, "+"))
        return parse_operand(parser);
    for (const Keyword *unary = unary_operators; unary->name; unary++)
        if (lexer_accept(&parser->lexer, unary->name))
            return make(parser->task,
                        (Expr){unary->value, .place = place, .args = {parse_operand(parser)}});
    return parse_word(parser);
}

typedef struct {
    Parser *parser;
    const Expr *(*parse)(Parser *);
    const Expr *result;
} NestedCall;

static void call_nested(Task *task, void *arg) {
    (void)task;
    NestedCall *call = arg;
    call->result = call->parse(call->parser);
}

// Every recursion of the grammar that the input can repeat passes through here.
static const Expr *parse_nested(Parser *parser, const Expr *(*parse)(Parser *)) {
    if (++parser->nesting > MAX_NESTING)
        source_fail(parser->task, lexer_place(&parser->lexer), MSG_SCRIPT_LIMIT,
                    "the expression nests more than %d deep", MAX_NESTING);
    NestedCall call = {parser, parse};
    if (parser->nesting == SHALLOW_NESTING)
        task_with_stack(parser->task, MAX_NESTING * STACK_PER_NESTING, call_nested, &call);
    else
        call_nested(parser->task, &call);
    parser->nesting--;
    return call.result;
}

const Expr *parse_operand(Parser *parser) {
    return parse_nested(parser, parse_unary);
}

static const Operator *peek_operator(const Lexer *lexer) {
    Str rest = lexer_rest(lexer);
    for (size_t i = 0; i < COUNT(operators); i++)
        if (str_starts_with(rest, str_of(operators[i].text)))
            return &operators[i];
    return NULL;
}

static const Expr *parse_binary(Parser *parser, unsigned least_precedence) {
    const Expr *left = parse_operand(parser);
    for (const Operator *op;
         (op = peek_operator(&parser->lexer)) && op->precedence >= least_precedence;) {
        SourcePlace place = lexer_place(&parser->lexer);
        lexer_expect(&parser->lexer, op->text);
        const Expr *right = parse_binary(parser, op->precedence + 1U);
        left = make(parser->task, (Expr){op->kind, .place = place, .args = {left, right}});
    }
    return left;
}

const Expr *parse_expr(Parser *parser) {
    const Expr *condition = parse_binary(parser, 0);
    Expr choice = {EXPR_CONDITIONAL, .place = lexer_place(&parser->lexer), .args = {condition}};
    if (!lexer_accept(&parser->lexer, "?"))
        return condition;
    choice.args[1] = parse_nested(parser, parse_expr);
    lexer_expect(&parser->lexer, ":");
    choice.args[2] = parse_nested(parser, parse_expr);
    return make(parser->task, choice);
}

const Expr *parse_enclosed_expr(Parser *parser) {
    lexer_expect(&parser->lexer, "(");
    const Expr *expr = parse_expr(parser);
    lexer_expect(&parser->lexer, ")");
    return expr;
}

// Takes "name =" or "name +=" and so on, where the name is a word of the given kind.
static bool accept_target(Lexer *lexer, WordKind kind, Token *name, const Operator **op) {
    Lexer ahead = *lexer;
    *name = lexer_peek(&ahead, kind);
    lexer_skip(&ahead, *name);
    *op = peek_operator(&ahead);
    if (token_is_missing(*name) ||
        (*op && !((*op)->can_assign && lexer_accept(&ahead, (*op)->text))) ||
        !lexer_accept(&ahead, "="))
        return false;
    *lexer = ahead;
    return true;
}

static bool parse_plain_assignment(Parser *parser, Command *command) {
    Token name;
    const Operator *op;
    if (!accept_target(&parser->lexer, WORD_SYMBOL, &name, &op) &&
        !accept_target(&parser->lexer, WORD_NAME, &name, &op))
        return false;
    const Expr *target = make_reference(parser->task, name);
    command->name = target->name;
    command->value = parse_expr(parser);
    if (op)
        command->value = make(
            parser->task, (Expr){op->kind, .place = name.place, .args = {target, command->value}});
    return true;
}

static bool parse_wrapped_assignment(Parser *parser, Command *command) {
    enum { PROVIDE = 1, HIDDEN = 2 };
    static const Keyword wrappers[] = {
        {"PROVIDE", PROVIDE}, {"HIDDEN", HIDDEN}, {"PROVIDE_HIDDEN", PROVIDE | HIDDEN}, {0}};
    Lexer *lexer = &parser->lexer;
    const Keyword *wrapper = lexer_accept_keyword(lexer, WORD_NAME, wrappers);
    if (!wrapper)
        return false;
    command->provide = wrapper->value & PROVIDE;
    command->hidden = wrapper->value & HIDDEN;
    lexer_expect(lexer, "(");
    if (token_is(lexer_peek(lexer, WORD_NAME), "."))
        lexer_fail_expected(lexer, "a symbol");
    command->name = lexer_name(lexer, WORD_NAME, "a symbol");
    lexer_expect(lexer, "=");
    command->value = parse_expr(parser);
    lexer_expect(lexer, ")");
    return true;
}

bool parse_assignment(Parser *parser, CommandVec *commands) {
    Lexer *lexer = &parser->lexer;
    Command command = {COMMAND_ASSIGN, lexer_place(lexer)};
    if (token_is(lexer_peek(lexer, WORD_NAME), "ASSERT")) {
        command.kind = COMMAND_ASSERT;
        command.value = parse_operand(parser);
    } else if (!parse_plain_assignment(parser, &command) &&
               !parse_wrapped_assignment(parser, &command)) {
        return false;
    }
    command.text = lexer_text_since(lexer, command.place);
    if (command.kind == COMMAND_ASSIGN && !lexer_accept(lexer, ";"))
        source_fail(parser->task, (SourcePlace){lexer->source, lexer->at}, MSG_SCRIPT_SYNTAX,
                    "expected ';' or an operator after the expression");
    VEC_PUSH(parser->task, *commands, command);
    return true;
}

void script_parse_defsym(Task *task, Script *script, const Source *source) {
    Parser parser = {.lexer = {task, source}, .task = task, .script = script};
    Lexer *lexer = &parser.lexer;
    Command command = {COMMAND_ASSIGN, lexer_place(lexer)};
    command.name = make_reference(task, lexer_word(lexer, WORD_NAME, "NAME=EXPRESSION"))->name;
    lexer_expect(lexer, "=");
    command.value = parse_expr(&parser);
    if (lexer_rest(lexer).size)
        lexer_fail_expected(lexer, "an operator");
    command.text = lexer_text_since(lexer, command.place);
    VEC_PUSH(task, script->commands, command);
}
