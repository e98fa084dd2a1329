// Parses the top level of a linker script: inputs, MEMORY, PHDRS and the small commands.
#include "script/parser.h"

#include "base/number.h"
#include "target/elf.h"

static const Keyword segment_types[] = {
    {"PT_NULL", PT_NULL},
    {"PT_LOAD", PT_LOAD},
    {"PT_DYNAMIC", PT_DYNAMIC},
    {"PT_INTERP", PT_INTERP},
    {"PT_NOTE", PT_NOTE},
    {"PT_SHLIB", PT_SHLIB},
    {"PT_PHDR", PT_PHDR},
    {"PT_TLS", PT_TLS},
    {"PT_GNU_EH_FRAME", PT_GNU_EH_FRAME},
    {"PT_GNU_STACK", PT_GNU_STACK},
    {"PT_GNU_RELRO", PT_GNU_RELRO},
    {0},
};

// Of ENTRY and OUTPUT the first counts, as in ld.lld.
static void keep_first(const char **field, const char *value) {
    if (!*field)
        *field = value;
}

void parse_entry(Parser *parser) {
    keep_first(&parser->script->entry, lexer_enclosed_name(&parser->lexer, "a symbol"));
}

static void parse_output_name(Parser *parser) {
    keep_first(&parser->script->output, lexer_enclosed_name(&parser->lexer, "a file name"));
}

static void parse_search_dir(Parser *parser) {
    VEC_PUSH(parser->task, parser->script->search_dirs,
             lexer_enclosed_name(&parser->lexer, "a directory"));
}

static void parse_extern(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "(");
    while (!lexer_closes(lexer, ")")) {
        VEC_PUSH(parser->task, parser->script->externs,
                 lexer_name(lexer, WORD_PATTERN, "a symbol or ')'"));
        lexer_accept(lexer, ",");
    }
}

static void parse_cross_ref_list(Parser *parser, bool only_to_first) {
    Lexer *lexer = &parser->lexer;
    NoCrossRefs command = {.only_to_first = only_to_first, .place = lexer_place(lexer)};
    lexer_expect(lexer, "(");
    while (!lexer_closes(lexer, ")")) {
        VEC_PUSH(parser->task, command.sections,
                 lexer_name(lexer, WORD_NAME, "an output section or ')'"));
        lexer_accept(lexer, ",");
    }
    if (command.sections.count < 2)
        script_warn_ignored(parser->task, command.place,
                            "a list of fewer than two output sections forbids nothing");
    VEC_PUSH(parser->task, parser->script->no_cross_refs, command);
    parser_check_count(parser, parser->script->no_cross_refs.count, MAX_LIST,
                       "NOCROSSREFS commands");
}

static void parse_no_cross_refs(Parser *parser) {
    parse_cross_ref_list(parser, false);
}

static void parse_no_cross_refs_to(Parser *parser) {
    parse_cross_ref_list(parser, true);
}

static void parse_files(Parser *parser, bool as_needed) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "(");
    while (!lexer_closes(lexer, ")")) {
        if (!as_needed && lexer_accept_word(lexer, WORD_PATTERN, "AS_NEEDED")) {
            parse_files(parser, true);
        } else {
            ScriptInput input = {.as_needed = as_needed, .place = lexer_place(lexer)};
            input.name = lexer_name(lexer, WORD_PATTERN, "a file name or ')'");
            VEC_PUSH(parser->task, parser->script->inputs, input);
        }
        lexer_accept(lexer, ",");
    }
}

static void parse_inputs(Parser *parser) {
    parse_files(parser, false);
}

// Returns whether it is "binary".
static bool parse_format(Parser *parser, bool may_be_binary) {
    Token format = lexer_word(&parser->lexer, WORD_PATTERN, "a format");
    bool is_binary = may_be_binary && str_equal(format.text, STR("binary"));
    if (!is_binary && !str_equal(format.text, STR("elf64-amdgpu")) &&
        !str_equal(format.text, STR("elf64-amdgcn")) &&
        !str_equal(format.text, STR("elf64-little")))
        source_fail(parser->task, format.place, MSG_UNSUPPORTED_COMMAND,
                    "format %.*s is not supported; use elf64-amdgpu%s", STR_ARG(format.text),
                    may_be_binary ? " or binary" : "");
    return is_binary;
}

static void parse_output_format(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "(");
    bool is_binary = parse_format(parser, true);
    if (lexer_accept(lexer, ",")) {
        lexer_word(lexer, WORD_PATTERN, "a big-endian format");
        lexer_expect(lexer, ",");
        lexer_word(lexer, WORD_PATTERN, "a little-endian format");
    }
    lexer_expect(lexer, ")");
    if (!parser->script->has_output_format)
        parser->script->binary_output = is_binary;
    parser->script->has_output_format = true;
}

static void parse_target(Parser *parser) {
    lexer_expect(&parser->lexer, "(");
    parse_format(parser, false);
    lexer_expect(&parser->lexer, ")");
}

// The objects say what the machine is.
static void parse_output_arch(Parser *parser) {
    lexer_enclosed_name(&parser->lexer, "an architecture");
}

static void parse_version(Parser *parser) {
    lexer_expect(&parser->lexer, "{");
    parse_version_nodes(parser);
    lexer_expect(&parser->lexer, "}");
}

static void name_region(Parser *parser, SourcePlace place, const char *name, const char *region) {
    void **slot = strmap_slot(parser->task, &parser->script->region_names, str_of(name));
    if (*slot)
        source_fail(parser->task, place, MSG_SCRIPT_REGION, "region '%s' already defined", name);
    *slot = (void *)region;
}

static void parse_region_attributes(Parser *parser, RegionSpec *region) {
    Token token = lexer_word(&parser->lexer, WORD_NAME, "attributes such as rwx");
    bool is_negated = false;
    for (size_t i = 0; i < token.text.size; i++) {
        uint32_t *flags = is_negated ? &region->negative_flags : &region->flags;
        uint32_t *inverted =
            is_negated ? &region->negative_inverted_flags : &region->inverted_flags;
        int letter = token.text.data[i] | 0x20;
        if (letter == '!')
            is_negated = !is_negated;
        else if (letter == 'r')
            *inverted |= SHF_WRITE;
        else if (letter == 'w')
            *flags |= SHF_WRITE;
        else if (letter == 'x')
            *flags |= SHF_EXECINSTR;
        else if (letter == 'a')
            *flags |= SHF_ALLOC;
        else
            source_fail(parser->task, (SourcePlace){token.place.source, token.place.offset + i},
                        MSG_SCRIPT_SYNTAX, "invalid memory region attribute; use r, w, x, a and !");
    }
    lexer_expect(&parser->lexer, ")");
}

static const Expr *parse_region_field(Parser *parser, const Keyword *spellings) {
    if (!lexer_accept_keyword(&parser->lexer, WORD_SYMBOL, spellings))
        lexer_fail_expected(&parser->lexer, spellings->name);
    lexer_expect(&parser->lexer, "=");
    return parse_expr(parser);
}

static void parse_region(Parser *parser, void *unused) {
    static const Keyword origin[] = {{"ORIGIN"}, {"org"}, {"o"}, {0}};
    static const Keyword length[] = {{"LENGTH"}, {"len"}, {"l"}, {0}};
    (void)unused;
    Lexer *lexer = &parser->lexer;
    RegionSpec region = {.place = lexer_place(lexer)};
    region.name = lexer_name(lexer, WORD_NAME, "a region or '}'");
    if (lexer_accept(lexer, "("))
        parse_region_attributes(parser, &region);
    lexer_expect(lexer, ":");
    region.origin = parse_region_field(parser, origin);
    lexer_expect(lexer, ",");
    region.length = parse_region_field(parser, length);
    name_region(parser, region.place, region.name, region.name);
    VEC_PUSH(parser->task, parser->script->regions, region);
    parser_check_count(parser, parser->script->regions.count, MAX_LIST, "memory regions");
}

static void parse_memory(Parser *parser) {
    parse_block(parser, parse_region, NULL);
}

static void parse_region_alias(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "(");
    SourcePlace place = lexer_place(lexer);
    const char *alias = lexer_name(lexer, WORD_NAME, "an alias");
    lexer_expect(lexer, ",");
    Token region = lexer_word(lexer, WORD_NAME, "a memory region");
    lexer_expect(lexer, ")");
    const char *own = strmap_get(&parser->script->region_names, region.text);
    if (!own)
        source_fail(parser->task, region.place, MSG_SCRIPT_REGION,
                    "memory region '%.*s' is not defined before this point", STR_ARG(region.text));
    name_region(parser, place, alias, own);
}

static uint32_t parse_segment_type(Lexer *lexer) {
    const Keyword *named = lexer_accept_keyword(lexer, WORD_SYMBOL, segment_types);
    if (named)
        return named->value;
    Token token = lexer_peek(lexer, WORD_SYMBOL);
    uint64_t type = 0;
    if (!number_parse_c(token.text, &type) || type > UINT32_MAX)
        lexer_fail_expected(lexer, "a program header type such as PT_LOAD");
    lexer_skip(lexer, token);
    return (uint32_t)type;
}

static void parse_phdr(Parser *parser, void *unused) {
    (void)unused;
    Lexer *lexer = &parser->lexer;
    PhdrSpec phdr = {.place = lexer_place(lexer)};
    phdr.name = lexer_name(lexer, WORD_NAME, "a program header or '}'");
    phdr.type = parse_segment_type(lexer);
    while (!lexer_accept(lexer, ";")) {
        if (lexer_accept_word(lexer, WORD_SYMBOL, "FILEHDR"))
            phdr.has_file_header = true;
        else if (lexer_accept_word(lexer, WORD_SYMBOL, "PHDRS"))
            phdr.has_program_headers = true;
        else if (lexer_accept_word(lexer, WORD_SYMBOL, "AT"))
            phdr.load_address = parse_enclosed_expr(parser);
        else if (lexer_accept_word(lexer, WORD_SYMBOL, "FLAGS"))
            phdr.flags = parse_enclosed_expr(parser);
        else
            lexer_fail_expected(lexer, "FILEHDR, PHDRS, AT, FLAGS or ';'");
    }
    VEC_PUSH(parser->task, parser->script->phdrs, phdr);
    parser_check_count(parser, parser->script->phdrs.count, MAX_LIST, "program headers");
}

static void parse_phdrs(Parser *parser) {
    parse_block(parser, parse_phdr, NULL);
}

static const struct {
    const char *name;
    void (*parse)(Parser *parser);
} commands[] = {
    {"ENTRY", parse_entry},
    {"EXTERN", parse_extern},
    {"GROUP", parse_inputs}, // Every archive is searched as if in one group.
    {"INPUT", parse_inputs},
    {"MEMORY", parse_memory},
    {"NOCROSSREFS", parse_no_cross_refs},
    {"NOCROSSREFS_TO", parse_no_cross_refs_to},
    {"OUTPUT", parse_output_name},
    {"OUTPUT_ARCH", parse_output_arch},
    {"OUTPUT_FORMAT", parse_output_format},
    {"OVERWRITE_SECTIONS", parse_overwrite_sections},
    {"PHDRS", parse_phdrs},
    {"REGION_ALIAS", parse_region_alias},
    {"SEARCH_DIR", parse_search_dir},
    {"SECTIONS", parse_sections},
    {"TARGET", parse_target},
    {"VERSION", parse_version},
};

static void parse_command(Parser *parser, void *list) {
    static const char *const unsupported[] = {"FORCE_COMMON_ALLOCATION",
                                              "FORCE_GROUP_ALLOCATION",
                                              "INHIBIT_COMMON_ALLOCATION",
                                              "LD_FEATURE",
                                              "MAP",
                                              "STARTUP",
                                              NULL};
    if (parse_assignment(parser, list))
        return;
    Token token = lexer_peek(&parser->lexer, WORD_NAME);
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (token_is(token, commands[i].name)) {
            lexer_skip(&parser->lexer, token);
            commands[i].parse(parser);
            return;
        }
    }
    lexer_refuse(&parser->lexer, unsupported);
    lexer_fail_expected(&parser->lexer, "a linker script command");
}

void script_parse(Task *task, Script *script, const Source *source, const TextVec *library_dirs) {
    Parser parser = parser_start(task, script, source);
    parser.library_dirs = library_dirs;
    parse_to_end(&parser, parse_command, &script->commands);
}
