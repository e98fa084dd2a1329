// Cuts text into tokens. Bad text becomes a token too, so that skipped lines may hold anything.
#include "as/lexer.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_name_char(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '.' || c == '$';
}

static char char_at(Str text, size_t at) {
    return at < text.size ? text.data[at] : '\0';
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

// 36 for anything that is no digit in any base.
static unsigned digit_value(char c) {
    if (is_digit(c))
        return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (unsigned)((c | 0x20) - 'a' + 10) : 36;
}

static size_t skip_digits(Str text, size_t at) {
    while (is_digit(char_at(text, at)))
        at++;
    return at;
}

static size_t skip_name(Str text, size_t at) {
    while (is_name_char(char_at(text, at)))
        at++;
    return at;
}

static size_t bad(Token *token, const char *fault, size_t size) {
    token->kind = TOKEN_BAD;
    token->fault = fault;
    return size;
}

// The size of the floating-point number that starts `rest`, or 0.
static size_t float_size(Str rest) {
    size_t whole = skip_digits(rest, 0), at = whole;
    if (char_at(rest, at) == '.')
        at = skip_digits(rest, at + 1);
    if ((char_at(rest, at) | 0x20) == 'e') {
        size_t digits = at + 1 + (char_at(rest, at + 1) == '-' || char_at(rest, at + 1) == '+');
        if (is_digit(char_at(rest, digits)))
            at = skip_digits(rest, digits);
    }
    return at > whole && !is_name_char(char_at(rest, at)) ? at : 0;
}

static size_t scan_number(Token *token, Str rest) {
    size_t size = float_size(rest);
    token->kind = TOKEN_FLOAT;
    if (size)
        return size;
    size = skip_name(rest, 0);
    size_t at = 0, end = size;
    unsigned base = 10;
    token->kind = TOKEN_INTEGER;
    char last = rest.data[size - 1], second = (char)(char_at(rest, 1) | 0x20);
    if (skip_digits(rest, 0) == size - 1 && (last == 'b' || last == 'f')) {
        token->kind = TOKEN_NUMBERED;
        end--;
    } else if (rest.data[0] == '0' && size > 2 && (second == 'x' || second == 'b')) {
        base = second == 'x' ? 16 : 2;
        at = 2;
    } else if (rest.data[0] == '0') {
        base = 8;
    }
    for (; at < end; at++) {
        unsigned digit = digit_value(rest.data[at]);
        if (digit >= base)
            return bad(token, "malformed number", size);
        if (__builtin_mul_overflow(token->value, base, &token->value) ||
            __builtin_add_overflow(token->value, digit, &token->value))
            return bad(token, "the number does not fit in 64 bits", size);
    }
    return size;
}

// Decodes the character at *at, which may be an escape. -1 if that is malformed.
static int take_char(Str text, size_t *at) {
    static const char letters[] = "bfnrt\"'\\", meanings[] = "\b\f\n\r\t\"'\\";
    char c = text.data[(*at)++];
    if (c != '\\')
        return (unsigned char)c;
    c = char_at(text, *at);
    const char *letter = c ? strchr(letters, c) : NULL;
    if (letter) {
        ++*at;
        return meanings[letter - letters];
    }
    bool hex = (c | 0x20) == 'x';
    unsigned base = hex ? 16 : 8, value = 0, digits = 0;
    for (*at += hex; digit_value(char_at(text, *at)) < base && (hex || digits < 3); digits++)
        value = value * base + digit_value(text.data[(*at)++]);
    return digits && (hex || value < 256) ? (int)(value & 0xff) : -1;
}

static size_t scan_quoted(Token *token, Str rest) {
    size_t at = 1, count = 0;
    bool malformed = false;
    for (; char_at(rest, at) != rest.data[0]; count++) {
        if (ends_line(char_at(rest, at)))
            return bad(token, "the closing quote is missing", at);
        int c = take_char(rest, &at);
        malformed |= c < 0;
        token->value = (uint8_t)c;
    }
    token->kind = rest.data[0] == '"' ? TOKEN_STRING : TOKEN_INTEGER;
    if (malformed)
        return bad(token, "unknown escape sequence", at + 1);
    if (token->kind == TOKEN_INTEGER && count != 1)
        return bad(token, "a character constant holds one byte", at + 1);
    return at + 1;
}

static size_t scan_sign(Token *token, Str rest) {
    static const char pairs[][3] = {"<<", ">>", "<=", ">=", "==", "!=", "<>", "&&", "||"};
    if (str_starts_with(rest, STR("/*")))
        return bad(token, "the comment has no closing */", rest.size);
    if (rest.data[0] & 0x80)
        return bad(token, "a character that is not ASCII may stand only in a string or a comment",
                   1);
    token->kind = TOKEN_SIGN;
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (rest.data[0] == pairs[i][0] && char_at(rest, 1) == pairs[i][1])
            return 2;
    return 1;
}

static size_t skip_blanks(Str text, size_t at) {
    for (;;) {
        char c = char_at(text, at);
        const char *close;
        if (c == ' ' || c == '\t' || c == '\f' || c == '\v')
            at++;
        else if (c == '/' && char_at(text, at + 1) == '*' &&
                 (close = str_find(str_skip(text, at + 2), STR("*/"))))
            at = (size_t)(close - text.data) + 2;
        else
            return at;
    }
}

void lex_advance(Assembler *as) {
    Str text = as->next.text->source.text;
    size_t at = skip_blanks(text, as->next.offset), size;
    Str rest = str_skip(text, at);
    Token token = {.place = {as->next.text, at}};
    char c = char_at(rest, 0);
    if (ends_line(c) || c == ';' || (c == '/' && char_at(rest, 1) == '/') ||
        (c == '#' && lex_at_end(as))) {
        size = line_after(rest, 0);
    } else if (is_digit(c) || (c == '.' && is_digit(char_at(rest, 1)) && float_size(rest))) {
        size = scan_number(&token, rest);
    } else if (is_name_char(c)) {
        token.kind = TOKEN_NAME;
        size = skip_name(rest, 0);
    } else if (c == '"' || c == '\'') {
        size = scan_quoted(&token, rest);
    } else {
        size = scan_sign(&token, rest);
    }
    token.text = (Str){rest.data, size};
    as->token = token;
    as->next.offset = at + size;
}

Token lex_peek(Assembler *as) {
    Token current = as->token;
    Place next = as->next;
    if (!lex_at_end(as))
        lex_advance(as);
    Token ahead = as->token;
    as->token = current;
    as->next = next;
    return ahead;
}

void lex_skip_statement(Assembler *as) {
    while (!lex_at_end(as))
        lex_advance(as);
}

bool token_is(const Token *token, const char *text) {
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_SIGN) &&
           token->text.data[0] == text[0] && str_equal(token->text, str_of(text));
}

bool lex_accept(Assembler *as, const char *text) {
    if (!token_is(&as->token, text))
        return false;
    lex_advance(as);
    return true;
}

void lex_unexpected(Assembler *as, const char *wanted) {
    const Token *token = &as->token;
    if (token->kind == TOKEN_BAD)
        as_fail(as, token->place, "%s", token->fault);
    if (lex_at_end(as))
        as_fail(as, token->place, "expected %s before the end of the line", wanted);
    as_fail(as, token->place, "expected %s, not '%.*s'", wanted, STR_ARG(token->text));
}

void lex_expect(Assembler *as, const char *text) {
    if (!lex_accept(as, text))
        lex_unexpected(as, text_printf(as->task, "'%s'", text));
}

void lex_expect_end(Assembler *as) {
    if (!lex_at_end(as))
        lex_unexpected(as, "the end of the line");
}

Str lex_string(Assembler *as) {
    if (as->token.kind != TOKEN_STRING)
        lex_unexpected(as, "a string");
    Str quoted = as->token.text;
    char *bytes = RAW_ARRAY(as->task, char, quoted.size);
    size_t size = 0;
    for (size_t at = 1; at < quoted.size - 1;)
        bytes[size++] = (char)take_char(quoted, &at);
    lex_advance(as);
    return (Str){bytes, size};
}

Str lex_name(Assembler *as, const char *wanted) {
    Token token = as->token;
    if (token.kind == TOKEN_NAME) {
        lex_advance(as);
        return token.text;
    }
    if (token.kind != TOKEN_STRING)
        lex_unexpected(as, wanted);
    Str name = lex_string(as);
    if (!name.size || memchr(name.data, '\0', name.size))
        as_fail(as, token.place, "a name cannot be empty or hold a NUL byte");
    return name;
}

Str lex_word(Assembler *as, const char *wanted) {
    if (as->token.kind == TOKEN_STRING || lex_at_end(as) || token_is(&as->token, ","))
        return lex_name(as, wanted);
    Str word = {as->token.text.data, 0};
    while (!lex_at_end(as) && !token_is(&as->token, ",") &&
           as->token.text.data == word.data + word.size) {
        // ".a-1x" holds no number, though the lexer took it for a bad one.
        if (as->token.kind == TOKEN_BAD && !is_digit(as->token.text.data[0]))
            lex_unexpected(as, wanted);
        word.size += as->token.text.size;
        lex_advance(as);
    }
    return word;
}
