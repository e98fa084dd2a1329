// Parses version scripts, and dynamic lists, which are one anonymous node without locals.
#include "script/parser.h"

// "global:" or "local:", but not the start of a name such as "local::f".
static bool accept_label(Lexer *lexer, const char *label) {
    Lexer ahead = *lexer;
    if (!lexer_sees(lexer, label) || !lexer_accept_word(&ahead, WORD_SYMBOL, label) ||
        lexer_sees(&ahead, "::") || !lexer_accept(&ahead, ":"))
        return false;
    *lexer = ahead;
    return true;
}

static void add_pattern(Task *task, SymbolPatternVec *patterns, Token token, bool is_literal,
                        bool is_cxx) {
    const char *text = arena_copy(task, token.text);
    VEC_PUSH(task, *patterns,
             (SymbolPattern){is_literal ? glob_literal(text) : script_glob(task, token.place, text),
                             is_cxx, token.place});
}

// Here, and only here, quotes turn wildcards off: C++ names hold * and [] of their own.
static void parse_extern_block(Parser *parser, SymbolPatternVec *patterns) {
    Lexer *lexer = &parser->lexer;
    Token language = lexer_peek(lexer, WORD_PATTERN);
    bool is_cxx = str_equal(language.text, STR("C++"));
    if (!language.is_quoted || (!is_cxx && !str_equal(language.text, STR("C"))))
        lexer_fail_expected(lexer, "\"C\" or \"C++\"");
    lexer_skip(lexer, language);
    lexer_expect(lexer, "{");
    while (!lexer_closes(lexer, "}")) {
        Token token = lexer_word(lexer, WORD_PATTERN, "a symbol or '}'");
        add_pattern(parser->task, patterns, token, token.is_quoted, is_cxx);
        if (!lexer_sees(lexer, "}"))
            lexer_expect(lexer, ";");
    }
}

static void parse_node_body(Parser *parser, VersionNode *node) {
    Lexer *lexer = &parser->lexer;
    SymbolPatternVec *patterns = &node->globals;
    lexer_expect(lexer, "{");
    while (!lexer_closes(lexer, "}")) {
        if (accept_label(lexer, "global")) {
            patterns = &node->globals;
        } else if (accept_label(lexer, "local")) {
            patterns = &node->locals;
        } else {
            Token token = lexer_word(lexer, WORD_PATTERN, "a symbol or '}'");
            if (token_is(token, "extern") && !lexer_sees(lexer, ";"))
                parse_extern_block(parser, patterns);
            else
                add_pattern(parser->task, patterns, token, false, false);
            lexer_expect(lexer, ";");
        }
    }
}

void parse_version_nodes(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    bool has_anonymous = false;
    for (size_t count = 0; lexer_rest(lexer).size && !lexer_sees(lexer, "}"); count++) {
        VersionNode node = {.place = lexer_place(lexer)};
        if (!lexer_sees(lexer, "{"))
            node.name = lexer_name(lexer, WORD_PATTERN, "a version or '{'");
        has_anonymous |= !node.name;
        if (has_anonymous && count > 0)
            source_fail(parser->task, node.place, MSG_SCRIPT_SYNTAX,
                        "anonymous version definition is used in combination with other version "
                        "definitions");
        parse_node_body(parser, &node);
        // The version that this one builds on means nothing to a loader.
        if (node.name && !lexer_sees(lexer, ";"))
            lexer_word(lexer, WORD_PATTERN, "';'");
        lexer_expect(lexer, ";");
        VEC_PUSH(parser->task, parser->script->versions, node);
    }
}

void script_parse_versions(Task *task, Script *script, const Source *source) {
    Parser parser = parser_start(task, script, source);
    parse_version_nodes(&parser);
    if (lexer_rest(&parser.lexer).size)
        lexer_fail_expected(&parser.lexer, "a version or the end of the file");
}

void script_parse_dynamic_list(Task *task, Script *script, const Source *source) {
    Parser parser = parser_start(task, script, source);
    VersionNode node = {.globals = script->dynamic_list};
    parse_node_body(&parser, &node);
    lexer_expect(&parser.lexer, ";");
    if (lexer_rest(&parser.lexer).size)
        lexer_fail_expected(&parser.lexer, "the end of the file");
    if (node.locals.count)
        source_fail(task, node.locals.items[0].place, MSG_SCRIPT_SYNTAX,
                    "\"local:\" is not supported in a dynamic list; use --version-script");
    script->dynamic_list = node.globals;
}

void script_parse_retained(Task *task, Script *script, const Source *source) {
    Parser parser = parser_start(task, script, source);
    VersionNode node = {.place = lexer_place(&parser.lexer)};
    while (lexer_rest(&parser.lexer).size)
        add_pattern(task, &node.globals, lexer_word(&parser.lexer, WORD_PATTERN, "a symbol"), true,
                    false);
    VEC_PUSH(task, node.locals, (SymbolPattern){glob_compile("*"), false, node.place});
    VEC_PUSH(task, script->versions, node);
}
