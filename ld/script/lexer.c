// Cuts a script into tokens: skips white space and comments, and reads words and quoted names.
#include "script/lexer.h"

#include "base/buffer.h"

enum { MAX_SHOWN = 60 };

size_t lexer_blank_size(Str text) {
    if (text.size == 0 || (uint8_t)text.data[0] < 0x80)
        return text.size && is_space(text.data[0]);
    return str_starts_with(text, STR(NO_BREAK_SPACE))   ? 2
           : str_starts_with(text, STR("\xef\xbb\xbf")) ? 3
                                                        : 0;
}

// The kinds of word that may hold `c`.
static unsigned word_kinds(char c) {
    uint8_t byte = (uint8_t)c;
    if ((unsigned)(byte | 0x20) - 'a' < 26 || (unsigned)byte - '0' < 10 || byte >= 0x80 ||
        c == '_' || c == '.' || c == '$')
        return WORD_SYMBOL | WORD_NAME | WORD_PATTERN;
    if (c == ':' || c == '=')
        return WORD_PATTERN;
    return strchr("/\\~+[]*?-!^@", c) ? WORD_NAME | WORD_PATTERN : 0;
}

SourcePlace lexer_place(const Lexer *lexer) {
    Str text = lexer->source->text;
    size_t at = lexer->at;
    while (at < text.size) {
        size_t blank = lexer_blank_size(str_skip(text, at));
        if (blank) {
            at += blank;
        } else if (text.data[at] == '#') {
            while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r')
                at++;
        } else if (str_starts_with(str_skip(text, at), STR("/*"))) {
            const char *end = str_find(str_skip(text, at + 2), STR("*/"));
            if (!end)
                source_fail(lexer->task, (SourcePlace){lexer->source, at}, MSG_SCRIPT_SYNTAX,
                            "unclosed comment");
            at = (size_t)(end + 2 - text.data);
        } else {
            break;
        }
    }
    return (SourcePlace){lexer->source, at};
}

Str lexer_rest(const Lexer *lexer) {
    return str_skip(lexer->source->text, lexer_place(lexer).offset);
}

Token lexer_peek(const Lexer *lexer, WordKind kind) {
    SourcePlace place = lexer_place(lexer);
    Str rest = str_skip(lexer->source->text, place.offset);
    if (str_starts_with(rest, STR("\""))) {
        const char *end = memchr(rest.data + 1, '"', rest.size - 1);
        if (!end)
            source_fail(lexer->task, place, MSG_SCRIPT_SYNTAX, "unclosed quote");
        return (Token){{rest.data + 1, (size_t)(end - rest.data) - 1}, true, place};
    }
    size_t size = 0;
    while (size < rest.size && (word_kinds(rest.data[size]) & kind) &&
           !lexer_blank_size(str_skip(rest, size)))
        size++;
    return (Token){{rest.data, size}, false, place};
}

void lexer_skip(Lexer *lexer, Token token) {
    lexer->at = token.place.offset + token.text.size + (token.is_quoted ? 2 : 0);
}

Token lexer_word(Lexer *lexer, WordKind kind, const char *what) {
    Token token = lexer_peek(lexer, kind);
    if (token_is_missing(token))
        lexer_fail_expected(lexer, what);
    lexer_skip(lexer, token);
    return token;
}

const char *lexer_name(Lexer *lexer, WordKind kind, const char *what) {
    return arena_copy(lexer->task, lexer_word(lexer, kind, what).text);
}

const char *lexer_enclosed_name(Lexer *lexer, const char *what) {
    lexer_expect(lexer, "(");
    const char *name = lexer_name(lexer, WORD_PATTERN, what);
    lexer_expect(lexer, ")");
    return name;
}

bool lexer_sees(const Lexer *lexer, const char *punctuation) {
    return str_starts_with(lexer_rest(lexer), str_of(punctuation));
}

bool lexer_accept(Lexer *lexer, const char *punctuation) {
    size_t start = lexer_place(lexer).offset;
    Str wanted = str_of(punctuation);
    if (!str_starts_with(str_skip(lexer->source->text, start), wanted))
        return false;
    lexer->at = start + wanted.size;
    return true;
}

void lexer_expect(Lexer *lexer, const char *punctuation) {
    if (!lexer_accept(lexer, punctuation))
        lexer_fail_expected(lexer, text_printf(lexer->task, "'%s'", punctuation));
}

bool lexer_accept_word(Lexer *lexer, WordKind kind, const char *word) {
    return lexer_accept_keyword(lexer, kind, (Keyword[]){{word}, {0}}) != NULL;
}

const Keyword *lexer_accept_keyword(Lexer *lexer, WordKind kind, const Keyword *keywords) {
    Token token = lexer_peek(lexer, kind);
    for (; keywords->name; keywords++) {
        if (token_is(token, keywords->name)) {
            lexer_skip(lexer, token);
            return keywords;
        }
    }
    return NULL;
}

bool lexer_closes(Lexer *lexer, const char *bracket) {
    if (lexer_rest(lexer).size == 0)
        lexer_expect(lexer, bracket);
    return lexer_accept(lexer, bracket);
}

const char *lexer_text_since(const Lexer *lexer, SourcePlace start) {
    const char *from = lexer->source->text.data;
    char *text = RAW_ARRAY(lexer->task, char, lexer->at - start.offset + 1), *to = text;
    for (size_t i = start.offset; i < lexer->at; i++) {
        if (!is_space(from[i]))
            *to++ = from[i];
        else if (!is_space(from[i - 1]))
            *to++ = ' ';
    }
    *to = '\0';
    return text;
}

void lexer_fail_expected(const Lexer *lexer, const char *what) {
    Str rest = lexer_rest(lexer);
    if (rest.size == 0)
        source_fail(lexer->task, (SourcePlace){lexer->source, lexer->at}, MSG_SCRIPT_SYNTAX,
                    "expected %s, but the file ends", what);
    Token token = lexer_peek(lexer, WORD_NAME);
    size_t size = token.is_quoted ? token.text.size + 2 : max_u64(token.text.size, 1);
    source_fail(lexer->task, token.place, MSG_SCRIPT_SYNTAX, "expected %s, but got '%.*s'", what,
                (int)min_u64(size, MAX_SHOWN), rest.data);
}

void lexer_refuse(const Lexer *lexer, const char *const *words) {
    Token token = lexer_peek(lexer, WORD_NAME);
    for (; *words; words++)
        if (token_is(token, *words))
            source_fail(lexer->task, token.place, MSG_UNSUPPORTED_COMMAND, "%s is not supported",
                        *words);
}
