// .rept, .irp and macros: each copies the lines of its body into a new text, replacing parameters.
#include "as/control.h"
#include "as/directives.h"
#include "as/expr.h"

#include <inttypes.h>

enum { MAX_PARAMETERS = 100 };

typedef struct {
    Str name, value;
} Parameter;

typedef struct {
    Place start;
    Str lines;
    VEC(Parameter) parameters; // With their default values.
    uint64_t copies;           // So far, for \+.
} Body;

static bool opens_body(const Token *token, bool macro) {
    if (macro)
        return token_is(token, ".macro");
    return token_is(token, ".rept") || token_is(token, ".irp") || token_is(token, ".irpc");
}

// Reads the body first and leaves the lexer after it whatever happens, so that a faulty opening
// line gives one error. `header` then parses the rest of that line.
typedef struct {
    void (*header)(Assembler *as, Body *body, int variant);
    Body *body;
    int variant;
} Opening;

static void run_header(Assembler *as, void *arg) {
    const Opening *opening = arg;
    opening->header(as, opening->body, opening->variant);
    lex_expect_end(as);
}

static void read_block(Assembler *as, bool macro, Opening opening) {
    const char *closer = macro ? ".endm" : ".endr";
    Token first = as->token;
    Place after_first = as->next;
    lex_skip_statement(as);
    Body *body = opening.body = NEW(as->task, Body);
    Str text = as->next.text->source.text;
    body->start = as->next;
    for (size_t depth = 1; depth > 0; lex_skip_statement(as)) {
        if (as->next.offset == text.size)
            as_fail(as, as->statement, "no %s closes this", closer);
        body->lines = (Str){text.data + body->start.offset, as->next.offset - body->start.offset};
        lex_advance(as);
        for (Token ahead = lex_peek(as); token_is(&ahead, ":"); ahead = lex_peek(as)) {
            lex_advance(as);
            lex_advance(as);
        }
        depth += opens_body(&as->token, macro);
        depth -= token_is(&as->token, closer);
    }
    Token last = as->token;
    Place after_last = as->next;
    as->token = first;
    as->next = after_first;
    as_try(as, run_header, &opening);
    as->token = last;
    as->next = after_last;
}

// Adds what the backslash before `rest` stands for, and returns how much of `rest` that took.
static size_t substitute(Assembler *as, Buffer *out, const Body *body, const Parameter *given,
                         Str rest) {
    if (str_starts_with(rest, STR("()")))
        return 2;
    if (str_starts_with(rest, STR("+")) || str_starts_with(rest, STR("@"))) {
        buffer_printf(as->task, out, "%" PRIu64,
                      *rest.data == '+' ? body->copies : as->macro_calls);
        return 1;
    }
    Str name = {rest.data, 0};
    while (name.size < rest.size && is_name_char(rest.data[name.size]))
        name.size++;
    for (size_t i = 0; i < body->parameters.count; i++) {
        if (str_equal(name, given[i].name)) {
            charge_expansion(as, given[i].value.size);
            buffer_add(as->task, out, given[i].value.data, given[i].value.size);
            return name.size;
        }
    }
    VEC_PUSH(as->task, *out, '\\');
    return 0;
}

static void copy_body(Assembler *as, Buffer *out, Body *body, const Parameter *given) {
    Str rest = body->lines;
    for (const char *slash; (slash = memchr(rest.data, '\\', rest.size));) {
        buffer_add(as->task, out, rest.data, (size_t)(slash - rest.data));
        rest = str_skip(rest, (size_t)(slash - rest.data) + 1);
        rest = str_skip(rest, substitute(as, out, body, given, rest));
    }
    buffer_add(as->task, out, rest.data, rest.size);
    body->copies++;
}

static void insert_copies(Assembler *as, const Body *body, const Buffer *copies) {
    if (!copies->count)
        return;
    Text *text = NEW(as->task, Text);
    *text = (Text){{body->start.text->source.name, buffer_str(copies)}, body->start};
    for (size_t at = 0; at < body->lines.size; at = line_after(body->lines, at))
        text->line_count++;
    insert_text(as, text);
}

static void repeat_by_count(Assembler *as, Body *body, int unused) {
    (void)unused;
    uint64_t count = (uint64_t)parse_in_range(as, "count", 0, INT64_MAX);
    charge_expansion(as, min_u64(count, MAX_EXPANSION + 1) * body->lines.size);
    Buffer copies = {0};
    while (body->lines.size && body->copies < count)
        copy_body(as, &copies, body, NULL);
    insert_copies(as, body, &copies);
}

void directive_rept(Assembler *as, int unused) {
    read_block(as, false, (Opening){repeat_by_count, .variant = unused});
}

static void repeat_by_value(Assembler *as, Body *body, int by_character) {
    Parameter given = {lex_name(as, "a parameter name")};
    VEC_PUSH(as->task, body->parameters, given);
    lex_expect(as, ",");
    Buffer copies = {0};
    do {
        Str value = parse_argument(as);
        for (size_t i = 0; i < (by_character ? value.size : 1); i++) {
            given.value = by_character ? (Str){value.data + i, 1} : value;
            charge_expansion(as, body->lines.size);
            copy_body(as, &copies, body, &given);
        }
    } while (lex_accept(as, ","));
    insert_copies(as, body, &copies);
}

void directive_irp(Assembler *as, int by_character) {
    read_block(as, false, (Opening){repeat_by_value, .variant = by_character});
}

static void define_macro(Assembler *as, Body *body, int unused) {
    (void)unused;
    Place place = as->token.place;
    Str name = lex_name(as, "a macro name");
    if (strmap_get(&as->macros, name))
        as_fail(as, place, "macro '%.*s' is already defined", STR_ARG(name));
    for (lex_accept(as, ","); !lex_at_end(as); lex_accept(as, ",")) {
        if (body->parameters.count == MAX_PARAMETERS)
            as_fail(as, as->token.place, "a macro takes at most %d parameters", MAX_PARAMETERS);
        Parameter parameter = {lex_name(as, "a parameter name"), STR("")};
        if (lex_accept(as, "="))
            parameter.value = parse_argument(as);
        VEC_PUSH(as->task, body->parameters, parameter);
    }
    *strmap_slot(as->task, &as->macros, name) = body;
}

void directive_macro(Assembler *as, int unused) {
    read_block(as, true, (Opening){define_macro, .variant = unused});
}

// llvm-mc also splits arguments at blanks. Taking "a b" as one would change the meaning silently.
static void refuse_blank_separator(Assembler *as) {
    Token ahead = lex_peek(as);
    if (as->token.kind != TOKEN_SIGN && ahead.kind != TOKEN_SIGN && ahead.kind != TOKEN_END)
        as_fail(as, ahead.place, "separate the arguments with commas");
}

bool run_macro(Assembler *as, Str name) {
    Body *body = strmap_get(&as->macros, name);
    if (!body)
        return false;
    Parameter given[MAX_PARAMETERS];
    for (size_t i = 0; i < body->parameters.count; i++) {
        given[i] = body->parameters.items[i];
        refuse_blank_separator(as);
        Str value = parse_argument(as);
        given[i].value = value.size ? value : given[i].value;
        lex_accept(as, ",");
    }
    if (!lex_at_end(as))
        as_fail(as, as->token.place, "too many arguments for macro '%.*s'", STR_ARG(name));
    Buffer copy = {0};
    charge_expansion(as, body->lines.size);
    copy_body(as, &copy, body, given);
    as->macro_calls++;
    insert_copies(as, body, &copy);
    return true;
}

void directive_stray_end(Assembler *as, int macro) {
    as_fail(as, as->statement, macro ? ".endm without .macro" : ".endr without .rept or .irp");
}
