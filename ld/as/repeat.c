// Implements .rept, .irp and macros. Each copies its body to a new text, replacing parameters.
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

// One string alone loses its quotes. No text at all gives `otherwise`.
static Str parse_value(Assembler *as, Str otherwise) {
    Token first = as->token;
    Str text = parse_argument(as, true);
    if (first.kind == TOKEN_STRING && text.size == first.text.size)
        return (Str){text.data + 1, text.size - 2};
    return text.size ? text : otherwise;
}

// The count of parameters if none has that name.
static size_t parameter_index(const Body *body, Str name) {
    size_t i = 0;
    while (i < body->parameters.count && !str_equal(name, body->parameters.items[i].name))
        i++;
    return i;
}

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
        Place line = as->token.place;
        for (Token ahead = lex_peek(as); token_is(&ahead, ":"); ahead = lex_peek(as)) {
            lex_advance(as);
            lex_advance(as);
        }
        depth += opens_body(&as->token, macro);
        depth -= token_is(&as->token, closer);
        if (depth == 0 && as->token.place.offset != line.offset)
            as_fail(as, line, "a label before %s needs a line of its own", closer);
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
static size_t substitute(Assembler *as, Buffer *out, const Body *body, const Str *values,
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
    size_t i = parameter_index(body, name);
    if (i == body->parameters.count) {
        VEC_PUSH(as->task, *out, '\\');
        return 0;
    }
    charge_expansion(as, values[i].size);
    buffer_add(as->task, out, values[i].data, values[i].size);
    return name.size;
}

static void copy_body(Assembler *as, Buffer *out, Body *body, const Str *values) {
    Str rest = body->lines;
    for (const char *slash; (slash = memchr(rest.data, '\\', rest.size));) {
        buffer_add(as->task, out, rest.data, (size_t)(slash - rest.data));
        rest = str_skip(rest, (size_t)(slash - rest.data) + 1);
        rest = str_skip(rest, substitute(as, out, body, values, rest));
    }
    buffer_add(as->task, out, rest.data, rest.size);
    body->copies++;
}

static void insert_copies(Assembler *as, const Body *body, const Buffer *copies) {
    if (!copies->count)
        return;
    Text *text = NEW(as->task, Text);
    *text = (Text){*source_new(as->task, body->start.text->source.name, buffer_str(copies)),
                   body->start};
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
    VEC_PUSH(as->task, body->parameters, (Parameter){lex_name(as, "a parameter name")});
    lex_expect(as, ",");
    Buffer copies = {0};
    for (; !lex_at_end(as); lex_accept(as, ",")) {
        Str value = parse_value(as, STR(""));
        for (size_t i = 0; i < (by_character ? value.size : 1); i++) {
            charge_expansion(as, body->lines.size);
            copy_body(as, &copies, body, by_character ? &(Str){value.data + i, 1} : &value);
        }
    }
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
            parameter.value = parse_value(as, STR(""));
        VEC_PUSH(as->task, body->parameters, parameter);
    }
    *strmap_slot(as->task, &as->macros, name) = body;
}

void directive_macro(Assembler *as, int unused) {
    read_block(as, true, (Opening){define_macro, .variant = unused});
}

// Arguments go by position, and after those by name.
static void parse_call(Assembler *as, const Body *body, Str macro, Str *values) {
    size_t count = body->parameters.count;
    for (size_t i = 0; i < count; i++)
        values[i] = body->parameters.items[i].value;
    bool by_name = false;
    for (size_t i = 0; !lex_at_end(as); i++, lex_accept(as, ",")) {
        Token first = as->token, ahead = lex_peek(as);
        if (first.kind == TOKEN_NAME && token_is(&ahead, "=")) {
            by_name = true;
            if ((i = parameter_index(body, first.text)) == count)
                as_fail(as, first.place, "macro '%.*s' has no parameter '%.*s'", STR_ARG(macro),
                        STR_ARG(first.text));
            lex_advance(as);
            lex_advance(as);
        } else if (by_name) {
            as_fail(as, first.place, "an argument after a named one needs its name too");
        } else if (i == count) {
            as_fail(as, first.place, "too many arguments for macro '%.*s'", STR_ARG(macro));
        }
        values[i] = parse_value(as, values[i]);
    }
}

bool run_macro(Assembler *as, Str name) {
    Body *body = strmap_get(&as->macros, name);
    if (!body)
        return false;
    Str values[MAX_PARAMETERS];
    parse_call(as, body, name, values);
    Buffer copy = {0};
    charge_expansion(as, body->lines.size);
    copy_body(as, &copy, body, values);
    as->macro_calls++;
    insert_copies(as, body, &copy);
    return true;
}

void directive_stray_end(Assembler *as, int macro) {
    as_fail(as, as->statement, macro ? ".endm without .macro" : ".endr without .rept or .irp");
}
