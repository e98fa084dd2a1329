// Reading the tokens of a script. Where a word ends depends on where it stands: "a-b*" is one
// pattern, but three tokens in an expression. So the parser says what it expects, and nothing is
// read ahead. A copy of a Lexer is a point to go back to.
#pragma once

#include "base/source.h"

typedef enum {
    WORD_SYMBOL = 1,  // Letters, digits and _ . $
    WORD_NAME = 2,    // Also wildcards and the punctuation of paths.
    WORD_PATTERN = 4, // Also : and =
} WordKind;

typedef struct {
    Task *task;
    const Source *source;
    size_t at; // The end of the last token.
} Lexer;

// A word, or the text between quotes. Empty and not quoted if there is neither.
typedef struct {
    Str text;
    bool is_quoted;
    SourcePlace place;
} Token;

// A word of the language and what it stands for. A list ends with a null name.
typedef struct {
    const char *name;
    uint32_t value;
} Keyword;

#define NO_BREAK_SPACE "\xc2\xa0"

static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

// The bytes of the white space character that starts `text`, or 0. A no-break space and a byte
// order mark count too: text that was pasted, or joined from several files, has them and nobody
// sees them.
size_t lexer_blank_size(Str text);

// Where the next token starts.
SourcePlace lexer_place(const Lexer *lexer);
// From there to the end of the file.
Str lexer_rest(const Lexer *lexer);

Token lexer_peek(const Lexer *lexer, WordKind kind);
void lexer_skip(Lexer *lexer, Token token);
// Fails, saying that `what` was expected, if no word follows.
Token lexer_word(Lexer *lexer, WordKind kind, const char *what);
// The same, as a string without quotes.
const char *lexer_name(Lexer *lexer, WordKind kind, const char *what);
// The same, between parentheses.
const char *lexer_enclosed_name(Lexer *lexer, const char *what);

bool lexer_sees(const Lexer *lexer, const char *punctuation);
bool lexer_accept(Lexer *lexer, const char *punctuation);
void lexer_expect(Lexer *lexer, const char *punctuation);
bool lexer_accept_word(Lexer *lexer, WordKind kind, const char *word);
// Null unless the next word is one of `keywords`.
const Keyword *lexer_accept_keyword(Lexer *lexer, WordKind kind, const Keyword *keywords);
// Takes the bracket that ends a list, if it is next. Fails at the end of the file.
bool lexer_closes(Lexer *lexer, const char *bracket);

// The text from `start` to the last token, with each run of white space as one blank.
const char *lexer_text_since(const Lexer *lexer, SourcePlace start);

// "expected WHAT, but got ..."
_Noreturn void lexer_fail_expected(const Lexer *lexer, const char *what);
// Fails if the next word is one of `words`, a list that ends with null.
void lexer_refuse(const Lexer *lexer, const char *const *words);

static inline bool token_is(Token token, const char *word) {
    return !token.is_quoted && str_equal(token.text, str_of(word));
}

static inline bool token_is_missing(Token token) {
    return !token.is_quoted && token.text.size == 0;
}
