// Parses the SECTIONS command: output sections and overlays.
#include "script/parser.h"

#include "target/elf.h"

static const Keyword data_sizes[] = {{"BYTE", 1}, {"SHORT", 2}, {"LONG", 4},
                                     {"QUAD", 8}, {"SQUAD", 8}, {0}};

static const Keyword section_types[] = {
    {"SHT_PROGBITS", SHT_PROGBITS},
    {"SHT_NOTE", SHT_NOTE},
    {"SHT_NOBITS", SHT_NOBITS},
    {"SHT_INIT_ARRAY", SHT_INIT_ARRAY},
    {"SHT_FINI_ARRAY", SHT_FINI_ARRAY},
    {"SHT_PREINIT_ARRAY", SHT_PREINIT_ARRAY},
    {0},
};

// These serve formats other than ELF, and stock scripts of GNU ld still have them.
static bool accept_constructors(Lexer *lexer) {
    Lexer ahead = *lexer;
    if (lexer_accept_word(&ahead, WORD_PATTERN, "SORT") && lexer_accept(&ahead, "(") &&
        lexer_accept_word(&ahead, WORD_PATTERN, "CONSTRUCTORS")) {
        *lexer = ahead;
        lexer_expect(lexer, ")");
        return true;
    }
    return lexer_accept_word(lexer, WORD_PATTERN, "CONSTRUCTORS");
}

static void parse_content(Parser *parser, void *list) {
    static const char *const unsupported[] = {"ASCIZ", "CREATE_OBJECT_SYMBOLS", "LINKER_VERSION",
                                              NULL};
    OutputSpec *output = list;
    Lexer *lexer = &parser->lexer;
    if (parse_assignment(parser, &output->commands) || accept_constructors(lexer))
        return;
    if (lexer_accept_word(lexer, WORD_PATTERN, "FILL")) {
        output->fill = parse_enclosed_expr(parser);
        return;
    }
    lexer_refuse(lexer, unsupported);
    Command command = {COMMAND_INPUT, lexer_place(lexer)};
    const Keyword *data = lexer_accept_keyword(lexer, WORD_PATTERN, data_sizes);
    if (data) {
        command.kind = COMMAND_DATA;
        command.data_size = (uint8_t)data->value;
        command.value = parse_enclosed_expr(parser);
        command.text = lexer_text_since(lexer, command.place);
    } else {
        command.rule = parse_input_rule(parser);
    }
    VEC_PUSH(parser->task, output->commands, command);
}

static const Expr *parse_type_value(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    lexer_expect(lexer, "=");
    Token token = lexer_peek(lexer, WORD_SYMBOL);
    const Keyword *type = lexer_accept_keyword(lexer, WORD_SYMBOL, section_types);
    if (!type && str_starts_with(token.text, STR("SHT_")))
        source_fail(parser->task, token.place, MSG_SCRIPT_SYNTAX,
                    "unknown section type %.*s; give its number", STR_ARG(token.text));
    return type ? expr_number(parser->task, token.place, type->value) : parse_expr(parser);
}

// "(NOLOAD)" and its kin, as against an address in parentheses.
static bool accept_type(Parser *parser, OutputSpec *output) {
    enum { NOLOAD, TYPE, NOT_ALLOCATED };
    static const Keyword kinds[] = {{"NOLOAD", NOLOAD},         {"TYPE", TYPE},
                                    {"COPY", NOT_ALLOCATED},    {"INFO", NOT_ALLOCATED},
                                    {"OVERLAY", NOT_ALLOCATED}, {0}};
    static const char *const unsupported[] = {"DSECT", "READONLY", NULL};
    Lexer ahead = parser->lexer;
    if (!lexer_accept(&ahead, "("))
        return false;
    lexer_refuse(&ahead, unsupported);
    const Keyword *kind = lexer_accept_keyword(&ahead, WORD_SYMBOL, kinds);
    if (!kind)
        return false;
    parser->lexer = ahead;
    if (kind->value == NOLOAD)
        output->type = expr_number(parser->task, output->place, SHT_NOBITS);
    else if (kind->value == TYPE)
        output->type = parse_type_value(parser);
    else
        output->not_allocated = true;
    lexer_expect(&parser->lexer, ")");
    return true;
}

static const Expr *parse_attribute(Parser *parser, const char *keyword) {
    return lexer_accept_word(&parser->lexer, WORD_SYMBOL, keyword) ? parse_enclosed_expr(parser)
                                                                   : NULL;
}

static void parse_head(Parser *parser, OutputSpec *output) {
    static const Keyword constraints[] = {
        {"ONLY_IF_RO", ONLY_IF_RO}, {"ONLY_IF_RW", ONLY_IF_RW}, {0}};
    static const char *const unsupported[] = {"ALIGN_WITH_INPUT", NULL};
    Lexer *lexer = &parser->lexer;
    if (!lexer_sees(lexer, ":") && !lexer_sees(lexer, "{") && !accept_type(parser, output)) {
        output->address = parse_expr(parser);
        accept_type(parser, output);
    }
    lexer_expect(lexer, ":");
    output->load_address = parse_attribute(parser, "AT");
    output->align = parse_attribute(parser, "ALIGN");
    lexer_refuse(lexer, unsupported);
    output->subalign = parse_attribute(parser, "SUBALIGN");
    const Keyword *constraint = lexer_accept_keyword(lexer, WORD_SYMBOL, constraints);
    output->constraint = constraint ? constraint->value : ONLY_ALWAYS;
    if (constraint)
        parser_check_count(parser, ++parser->script->constraint_count, MAX_LIST,
                           "sections with ONLY_IF_RO or ONLY_IF_RW");
}

static const char *parse_region(Lexer *lexer) {
    return lexer_accept(lexer, ">") ? lexer_name(lexer, WORD_NAME, "a memory region") : NULL;
}

static void parse_phdrs_and_fill(Parser *parser, OutputSpec *output) {
    Lexer *lexer = &parser->lexer;
    while (lexer_accept(lexer, ":"))
        VEC_PUSH(parser->task, output->phdrs, lexer_name(lexer, WORD_NAME, "a program header"));
    parser_check_count(parser, output->phdrs.count, MAX_PHDRS_OF_SECTION,
                       "program headers for one section");
    // Not a whole expression, or a /DISCARD/ that follows would divide it.
    if (lexer_accept(lexer, "="))
        output->fill = parse_operand(parser);
    lexer_accept(lexer, ",");
}

static OutputSpec *start_output(Parser *parser) {
    OutputSpec *output = NEW(parser->task, OutputSpec);
    output->place = lexer_place(&parser->lexer);
    output->name = lexer_name(&parser->lexer, WORD_NAME, "an output section or '}'");
    return output;
}

static const OutputSpec *parse_output(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    OutputSpec *output = start_output(parser);
    parse_head(parser, output);
    parse_block(parser, parse_content, output);
    output->region = parse_region(lexer);
    SourcePlace place = lexer_place(lexer);
    if (lexer_accept_word(lexer, WORD_NAME, "AT")) {
        lexer_expect(lexer, ">");
        output->load_region = lexer_name(lexer, WORD_NAME, "a memory region");
        if (output->load_address)
            source_fail(parser->task, place, MSG_SCRIPT_SYNTAX,
                        "section %s cannot have both AT(address) and AT>region", output->name);
    }
    parse_phdrs_and_fill(parser, output);
    return output;
}

static void add_output(Parser *parser, CommandVec *commands, const OutputSpec *output) {
    VEC_PUSH(parser->task, *commands, (Command){COMMAND_OUTPUT, output->place, .output = output});
}

static void parse_overlay(Parser *parser, CommandVec *commands) {
    Lexer *lexer = &parser->lexer;
    const Expr *address = lexer_sees(lexer, ":") ? NULL : parse_expr(parser);
    lexer_expect(lexer, ":");
    NoCrossRefs apart = {.place = lexer_place(lexer)};
    bool keeps_apart = lexer_accept_word(lexer, WORD_SYMBOL, "NOCROSSREFS");
    const Expr *load_address = parse_attribute(parser, "AT");

    VEC(OutputSpec *) outputs = {0};
    lexer_expect(lexer, "{");
    while (!lexer_closes(lexer, "}")) {
        OutputSpec *output = start_output(parser);
        parse_block(parser, parse_content, output);
        parse_phdrs_and_fill(parser, output);
        if (outputs.count == 0) {
            output->address = address;
            output->load_address = load_address;
        }
        VEC_PUSH(parser->task, outputs, output);
    }
    const char *region = parse_region(lexer);
    VEC_EACH (output, outputs) {
        (*output)->region = region;
        (*output)->overlay = outputs.items[0];
        add_output(parser, commands, *output);
        VEC_PUSH(parser->task, apart.sections, (*output)->name);
    }
    if (keeps_apart)
        VEC_PUSH(parser->task, parser->script->no_cross_refs, apart);
}

static void parse_section_command(Parser *parser, void *list) {
    static const char *const unsupported[] = {"CLASS", NULL};
    Lexer *lexer = &parser->lexer;
    if (parse_assignment(parser, list))
        return;
    lexer_refuse(lexer, unsupported);
    if (lexer_accept_word(lexer, WORD_NAME, "ENTRY"))
        parse_entry(parser);
    else if (lexer_accept_word(lexer, WORD_NAME, "OVERLAY"))
        parse_overlay(parser, list);
    else
        add_output(parser, list, parse_output(parser));
}

void parse_sections(Parser *parser) {
    static const Keyword sides[] = {{"BEFORE", false}, {"AFTER", true}, {0}};
    Lexer *lexer = &parser->lexer;
    Script *script = parser->script;
    size_t first = script->commands.count;
    parse_block(parser, parse_section_command, &script->commands);
    if (!lexer_accept_word(lexer, WORD_NAME, "INSERT")) {
        script->has_sections = true;
        return;
    }
    const Keyword *side = lexer_accept_keyword(lexer, WORD_NAME, sides);
    if (!side)
        lexer_fail_expected(lexer, "AFTER or BEFORE");
    Insertion insertion = {.after = side->value, .place = lexer_place(lexer)};
    insertion.where = lexer_name(lexer, WORD_NAME, "an output section");
    for (size_t i = first; i < script->commands.count; i++)
        if (script->commands.items[i].kind == COMMAND_OUTPUT)
            VEC_PUSH(parser->task, insertion.names, script->commands.items[i].output->name);
    script->inserted_count += insertion.names.count;
    parser_check_count(parser, script->inserted_count, MAX_LIST, "sections under INSERT");
    if (insertion.names.count)
        VEC_PUSH(parser->task, script->insertions, insertion);
}

static void parse_overwrite(Parser *parser, void *unused) {
    (void)unused;
    VEC_PUSH(parser->task, parser->script->overwrites, parse_output(parser));
}

void parse_overwrite_sections(Parser *parser) {
    parse_block(parser, parse_overwrite, NULL);
}
