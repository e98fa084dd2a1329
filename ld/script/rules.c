// Parses input section rules, such as KEEP(*crt*.o(SORT(.init.*) EXCLUDE_FILE(a.o) .init)).
#include "script/parser.h"

#include "base/buffer.h"
#include "base/number.h"
#include "target/elf.h"

static const Keyword sort_keys[] = {
    {"SORT", SORT_NAME},
    {"SORT_BY_NAME", SORT_NAME},
    {"SORT_BY_ALIGNMENT", SORT_ALIGNMENT},
    {"SORT_BY_INIT_PRIORITY", SORT_PRIORITY},
    {"SORT_NONE", SORT_NONE},
    {"REVERSE", SORT_REVERSE},
    {0},
};

static const Keyword section_flags[] = {
    {"SHF_WRITE", SHF_WRITE},
    {"SHF_ALLOC", SHF_ALLOC},
    {"SHF_EXECINSTR", SHF_EXECINSTR},
    {"SHF_MERGE", SHF_MERGE},
    {"SHF_STRINGS", SHF_STRINGS},
    {"SHF_INFO_LINK", SHF_INFO_LINK},
    {"SHF_LINK_ORDER", SHF_LINK_ORDER},
    {"SHF_OS_NONCONFORMING", SHF_OS_NONCONFORMING},
    {"SHF_GROUP", SHF_GROUP},
    {"SHF_TLS", SHF_TLS},
    {"SHF_COMPRESSED", SHF_COMPRESSED},
    {"SHF_EXCLUDE", SHF_EXCLUDE},
    {0},
};

// A quoted file name has no wildcards.
static Glob file_glob(Task *task, Token token) {
    const char *text = arena_copy(task, token.text);
    return token.is_quoted ? glob_literal(text) : script_glob(task, token.place, text);
}

static bool sees_sort(const Lexer *lexer) {
    Lexer ahead = *lexer;
    return lexer_accept_keyword(&ahead, WORD_PATTERN, sort_keys) != NULL;
}

static bool sees_exclusion(const Lexer *lexer) {
    return token_is(lexer_peek(lexer, WORD_PATTERN), "EXCLUDE_FILE");
}

// Takes "SORT(" and its kin.
static SortKey accept_sort(Lexer *lexer) {
    const Keyword *key = lexer_accept_keyword(lexer, WORD_PATTERN, sort_keys);
    if (!key)
        return SORT_DEFAULT;
    lexer_expect(lexer, "(");
    return key->value;
}

static GlobVec parse_exclusion(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    GlobVec files = {0};
    if (!lexer_accept_word(lexer, WORD_PATTERN, "EXCLUDE_FILE"))
        return files;
    lexer_expect(lexer, "(");
    while (!lexer_closes(lexer, ")"))
        VEC_PUSH(parser->task, files,
                 file_glob(parser->task, lexer_word(lexer, WORD_PATTERN, "a file pattern or ')'")));
    return files;
}

// An EXCLUDE_FILE holds for the names up to the next one.
static void parse_patterns(Parser *parser, InputRule *rule, SortKey outer, SortKey inner) {
    Lexer *lexer = &parser->lexer;
    Task *task = parser->task;
    do {
        SectionPattern pattern = {parse_exclusion(parser), .outer_sort = outer,
                                  .inner_sort = inner};
        if (sees_sort(lexer))
            lexer_fail_expected(lexer, "a section pattern");
        do {
            const char *what =
                pattern.names.count ? "a section pattern or ')'" : "a section pattern";
            SourcePlace place = lexer_place(lexer);
            VEC_PUSH(task, pattern.names,
                     script_glob(task, place, lexer_name(lexer, WORD_PATTERN, what)));
            lexer_accept(lexer, ",");
        } while (!lexer_sees(lexer, ")") && !sees_exclusion(lexer) && !sees_sort(lexer));
        VEC_PUSH(task, rule->patterns, pattern);
    } while (sees_exclusion(lexer));
}

static void parse_file(Parser *parser, InputRule *rule) {
    static const char *const unsupported[] = {"CLASS", NULL};
    Lexer *lexer = &parser->lexer;
    lexer_refuse(lexer, unsupported);
    rule->excluded_files = parse_exclusion(parser);
    bool is_misplaced = sees_sort(lexer) || sees_exclusion(lexer);
    Token file = lexer_word(lexer, WORD_PATTERN, "a file pattern, an assignment or '}'");
    if (is_misplaced)
        source_fail(parser->task, file.place, MSG_UNSUPPORTED_COMMAND,
                    "%.*s is not supported around or before a file pattern; put it between the "
                    "parentheses that follow the pattern",
                    STR_ARG(file.text));
    rule->outside_archives = str_starts_with(file.text, STR(":"));
    file.text = str_skip(file.text, rule->outside_archives);
    // "archive:" is every member.
    rule->file = str_ends_with(file.text, STR(":"))
                     ? script_glob(parser->task, file.place,
                                   text_printf(parser->task, "%.*s*", STR_ARG(file.text)))
                     : file_glob(parser->task, file);
}

static void parse_flags(Lexer *lexer, InputRule *rule) {
    lexer_expect(lexer, "(");
    do {
        uint64_t *flags = lexer_accept(lexer, "!") ? &rule->without_flags : &rule->with_flags;
        const Keyword *named = lexer_accept_keyword(lexer, WORD_SYMBOL, section_flags);
        uint64_t flag = named ? named->value : 0;
        if (!named) {
            Token token = lexer_peek(lexer, WORD_SYMBOL);
            if (!number_parse_c(token.text, &flag))
                lexer_fail_expected(lexer, "a section flag such as SHF_WRITE");
            lexer_skip(lexer, token);
        }
        *flags |= flag;
    } while (lexer_accept(lexer, "&"));
    lexer_expect(lexer, ")");
}

static void parse_section_list(Parser *parser, InputRule *rule) {
    Lexer *lexer = &parser->lexer;
    while (!lexer_closes(lexer, ")")) {
        SortKey outer = accept_sort(lexer);
        SortKey inner = outer ? accept_sort(lexer) : SORT_DEFAULT;
        parse_patterns(parser, rule, outer, inner);
        if (inner)
            lexer_expect(lexer, ")");
        if (outer)
            lexer_expect(lexer, ")");
    }
}

const InputRule *parse_input_rule(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    InputRule *rule = NEW(parser->task, InputRule);
    rule->keep = lexer_accept_word(lexer, WORD_PATTERN, "KEEP");
    if (rule->keep)
        lexer_expect(lexer, "(");
    if (lexer_accept_word(lexer, WORD_PATTERN, "INPUT_SECTION_FLAGS"))
        parse_flags(lexer, rule);
    parse_file(parser, rule);
    if (lexer_accept(lexer, "(")) {
        parse_section_list(parser, rule);
    } else {
        SectionPattern everything = {0};
        VEC_PUSH(parser->task, everything.names, glob_compile("*"));
        VEC_PUSH(parser->task, rule->patterns, everything);
    }
    if (rule->keep)
        lexer_expect(lexer, ")");
    return rule;
}
