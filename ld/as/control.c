// Implements conditional assembly and included files.
#include "as/control.h"

#include "as/directives.h"
#include "as/expr.h"
#include "base/file.h"

#include <errno.h>

// What opening a file counts against MAX_EXPANSION, so that empty files have a limit too.
enum { FILE_COST = 1024 };

static bool is_operator(const Token *token) {
    return token->kind == TOKEN_SIGN && strchr("+-*/%~!=<>|^&", token->text.data[0]);
}

Str parse_argument(Assembler *as, bool blank_ends) {
    Str text = {as->token.text.data, 0};
    bool joins = true;
    for (size_t depth = 0; !lex_at_end(as); lex_advance(as)) {
        const Token *token = &as->token;
        bool apart = !joins && !is_operator(token) && token->text.data != text.data + text.size;
        if (!depth && (token_is(token, ",") || (blank_ends && apart)))
            break;
        depth += token_is(token, "(") || token_is(token, "[");
        depth -= depth && (token_is(token, ")") || token_is(token, "]"));
        text.size = (size_t)(token->text.data - text.data) + token->text.size;
        joins = is_operator(token);
    }
    return text;
}

static bool parse_test(Assembler *as, int test) {
    if (test == IF_DEF || test == IF_NDEF) {
        const AsSymbol *symbol = strmap_get(&as->symbol_names, lex_name(as, "a symbol name"));
        return (symbol && symbol->kind != SYM_UNDEFINED) == (test == IF_DEF);
    }
    if (test == IF_B || test == IF_NB) {
        bool blank = lex_at_end(as);
        lex_skip_statement(as);
        return blank == (test == IF_B);
    }
    if (test == IF_C || test == IF_NC) {
        Str first = parse_argument(as, false);
        lex_expect(as, ",");
        return str_equal(first, parse_argument(as, false)) == (test == IF_C);
    }
    int64_t x = parse_constant(as);
    bool holds[] = {[IF_NE] = x != 0, [IF_EQ] = x == 0, [IF_LT] = x < 0,
                    [IF_LE] = x <= 0, [IF_GT] = x > 0,  [IF_GE] = x >= 0};
    return holds[test];
}

static Condition *innermost(Assembler *as, const char *directive) {
    if (!as->conditions.count)
        as_fail(as, as->statement, "%s without .if", directive);
    return &as->conditions.items[as->conditions.count - 1];
}

// If the test is faulty no branch is taken, since errors in them would only follow from this one.
static void decide(Assembler *as, Condition *condition, int test) {
    condition->taken = true;
    condition->taken = condition->active = parse_test(as, test);
}

void directive_if(Assembler *as, int test) {
    bool skipping = is_skipping(as);
    VEC_PUSH(as->task, as->conditions, (Condition){as->statement, .taken = true});
    if (skipping)
        lex_skip_statement(as);
    else
        decide(as, innermost(as, ".if"), test);
}

void directive_else(Assembler *as, int has_test) {
    const char *name = has_test ? ".elseif" : ".else";
    Condition *condition = innermost(as, name);
    if (condition->has_else)
        as_fail(as, as->statement, "%s after .else", name);
    condition->has_else = !has_test;
    condition->active = !has_test && !condition->taken;
    if (has_test && condition->taken)
        lex_skip_statement(as);
    else if (has_test)
        decide(as, condition, IF_NE);
}

void directive_endif(Assembler *as, int unused) {
    (void)unused;
    innermost(as, ".endif");
    as->conditions.count--;
}

void charge_expansion(Assembler *as, uint64_t size) {
    if (size > MAX_EXPANSION - as->expanded)
        as_stop(as, as->statement, "repetition and inclusion would add more than %d MiB of text",
                MAX_EXPANSION >> 20);
    as->expanded += size;
}

void insert_text(Assembler *as, const Text *text) {
    if (as->suspended.count >= MAX_INPUT_DEPTH)
        as_stop(as, as->statement, "includes, repetitions and macros nest more than %d deep",
                MAX_INPUT_DEPTH);
    as->pending = (Place){text, 0};
}

const Text *text_of_file(Assembler *as, const char *name, Str bytes) {
    Text *text = NEW(as->task, Text);
    text->source = *source_new(as->task, name, bytes);
    return text;
}

// The working directory and each -I, as for llvm-mc; then beside the file that asks.
const char *parse_included_file(Assembler *as, Str *bytes) {
    Place place = as->token.place;
    if (as->token.kind != TOKEN_STRING)
        lex_unexpected(as, "a file name in quotes");
    const char *name = arena_copy(as->task, lex_name(as, "a file name"));
    if (as->options->no_files)
        as_fail(as, place, "cannot read '%s': reading files is turned off", name);
    charge_expansion(as, FILE_COST);
    const TextVec *dirs = &as->options->include_dirs;
    for (size_t i = 0; i < dirs->count + 2; i++) {
        Str dir = i == 0             ? STR("")
                  : i <= dirs->count ? str_of(dirs->items[i - 1])
                                     : path_directory(place.text->source.name);
        const char *path = path_join(as->task, dir, name);
        int error = file_try_read(as->task, path, bytes);
        if (!error)
            return path;
        if (error != ENOENT && error != ENOTDIR)
            as_fail(as, place, "cannot read '%s': %s", path, diag_strerror(as->task, error));
    }
    as_fail(as, place, "cannot find '%s'; name its directory with -I", name);
}

void directive_include(Assembler *as, int unused) {
    (void)unused;
    Str bytes;
    const char *path = parse_included_file(as, &bytes);
    charge_expansion(as, bytes.size);
    insert_text(as, text_of_file(as, path, bytes));
}

void directive_message(Assembler *as, int is_error) {
    Str text = lex_at_end(as) ? STR("the source asks for this message") : lex_string(as);
    if (is_error)
        as_fail(as, as->statement, "%.*s", STR_ARG(text));
    as_warn(as, as->statement, "%.*s", STR_ARG(text));
}

void directive_end(Assembler *as, int unused) {
    (void)unused;
    lex_expect_end(as);
    as->suspended.count = as->conditions.count = 0;
    as->next.offset = as->next.text->source.text.size;
}
