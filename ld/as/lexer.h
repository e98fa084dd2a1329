// Tokens. The parser looks at as->token, and never past the end of its statement.
#pragma once

#include "as/report.h"

// Reads the token at as->next. After TOKEN_END that starts the next statement.
void lex_advance(Assembler *as);
Token lex_peek(Assembler *as);
void lex_skip_statement(Assembler *as);

bool is_name_char(char c);
// Whether the token is this name or sign.
bool token_is(const Token *token, const char *text);
bool lex_accept(Assembler *as, const char *text);
void lex_expect(Assembler *as, const char *text);
void lex_expect_end(Assembler *as);
_Noreturn void lex_unexpected(Assembler *as, const char *wanted);

static inline bool lex_at_end(const Assembler *as) {
    return as->token.kind == TOKEN_END;
}

// These return what they consume.
Str lex_string(Assembler *as);
// A name or, for any other spelling, a string.
Str lex_name(Assembler *as, const char *wanted);
// A string, or tokens up to a blank or a comma: ".note.GNU-stack".
Str lex_word(Assembler *as, const char *wanted);
