// What the parts of the script parser share.
#pragma once

#include "script/lexer.h"
#include "script/script.h"

typedef struct Inclusion Inclusion;

typedef struct {
    Lexer lexer;
    Task *task;
    Script *script;
    const TextVec *library_dirs;
    unsigned nesting;           // Of the expression that is being read.
    const Inclusion *inclusion; // The innermost INCLUDE.
    size_t included_files, included_bytes;
} Parser;

// Reads one statement into `list`.
typedef void StatementFn(Parser *parser, void *list);

// Of regions, program headers, and so on: lists that cost their length for each section.
enum { MAX_LIST = 1000, MAX_PHDRS_OF_SECTION = 16 };

// parser.c
Parser parser_start(Task *task, Script *script, const Source *source);
// Statements up to the end of the file, or between braces. Both follow INCLUDE, and skip ";".
void parse_to_end(Parser *parser, StatementFn *statement, void *list);
void parse_block(Parser *parser, StatementFn *statement, void *list);
void parser_check_count(Parser *parser, size_t count, unsigned limit, const char *what);

// expr.c
const Expr *parse_expr(Parser *parser);
const Expr *parse_enclosed_expr(Parser *parser);
// An expression without a binary operator, other than in parentheses.
const Expr *parse_operand(Parser *parser);
// False unless an assignment or an ASSERT is next.
bool parse_assignment(Parser *parser, CommandVec *commands);
const Expr *expr_number(Task *task, SourcePlace place, uint64_t number);

// commands.c, after the keyword.
void parse_entry(Parser *parser);

// sections.c, after the keyword.
void parse_sections(Parser *parser);
void parse_overwrite_sections(Parser *parser);

// rules.c
const InputRule *parse_input_rule(Parser *parser);

// version.c: nodes up to a closing brace or the end of the file.
void parse_version_nodes(Parser *parser);
