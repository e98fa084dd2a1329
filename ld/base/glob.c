// Matches a name against one wildcard pattern, byte by byte.
//
// The C library's fnmatch will not do: its answers depend on the locale and the environment, and
// Windows has none. The rules here are those of fnmatch in the C locale.
#include "base/glob.h"

// Pairs of a first and a last character.
static const struct {
    const char *name, *ranges;
} classes[] = {
    {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},
    {"[:blank:]", "\t\t  "},   {"[:cntrl:]", "\1\37\177\177"},
    {"[:digit:]", "09"},       {"[:graph:]", "!~"},
    {"[:lower:]", "az"},       {"[:print:]", " ~"},
    {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "\t\r  "},
    {"[:upper:]", "AZ"},       {"[:xdigit:]", "09AFaf"},
};

// If a class such as [:digit:] stands at `*at`, steps over it and looks for `c` in it.
static bool read_class(const char **at, uint8_t c, bool *has_c) {
    for (size_t i = 0; **at == '[' && i < COUNT(classes); i++) {
        const char *rest = text_after(*at, classes[i].name);
        if (!rest)
            continue;
        for (const char *range = classes[i].ranges; *range; range += 2)
            *has_c |= c >= range[0] && c <= range[1];
        *at = rest;
        return true;
    }
    return false;
}

static uint8_t read_character(const char **at) {
    *at += **at == '\\' && (*at)[1];
    return (uint8_t)*(*at)++;
}

// Reads the set whose '[' is at `at`, and says whether `c` is in it. Returns what follows the set,
// or null if it is not closed. A ']' that comes first is a member.
static const char *read_set(const char *at, uint8_t c, bool *has_c) {
    bool is_negated = at[1] == '!' || at[1] == '^';
    at += 1 + is_negated;
    *has_c = false;
    do {
        if (!*at)
            return NULL;
        if (read_class(&at, c, has_c))
            continue;
        uint8_t first = read_character(&at), last = first;
        if (at[0] == '-' && at[1] && at[1] != ']') {
            at++;
            last = read_character(&at);
        }
        *has_c |= c >= first && c <= last;
    } while (*at != ']');
    *has_c ^= is_negated;
    return at + 1;
}

// Matches one byte of the name. Returns the rest of the pattern, or null if the byte does not fit.
static const char *match_byte(const char *at, uint8_t c) {
    bool has_c;
    const char *rest = *at == '[' ? read_set(at, c, &has_c) : NULL;
    if (rest)
        return has_c ? rest : NULL;
    if (*at == '?')
        return at + 1;
    at += *at == '\\';
    return (uint8_t)*at == c ? at + 1 : NULL;
}

// On a mismatch, only the latest '*' takes one more byte: whatever an earlier one could take, this
// one can too. So the time is at worst the pattern's length times the name's.
static bool match_wildcards(const char *pattern, const char *text) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
            if (!*pattern)
                return true;
        } else if ((pattern = match_byte(pattern, (uint8_t)*text))) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

Glob glob_literal(const char *text) {
    return (Glob){GLOB_EXACT, text, strlen(text)};
}

Glob glob_compile(const char *pattern) {
    size_t size = strcspn(pattern, "*?[\\");
    const char *rest = pattern + size;
    return (Glob){!*rest                  ? GLOB_EXACT
                  : text_equal(rest, "*") ? GLOB_PREFIX
                                          : GLOB_GENERAL,
                  pattern, size};
}

int glob_next(const char **at) {
    bool has_c;
    char first = **at;
    if (first == '[') {
        *at = read_set(*at, 0, &has_c);
        return *at ? GLOB_WILDCARD : GLOB_UNCLOSED;
    }
    if (!first)
        return 0;
    uint8_t c = read_character(at);
    return first == '*' || first == '?' ? GLOB_WILDCARD : c;
}

const char *glob_fault(const char *pattern) {
    while (*pattern) {
        if (text_equal(pattern, "\\"))
            return "it ends with a backslash that escapes nothing";
        if (glob_next(&pattern) == GLOB_UNCLOSED)
            return "a '[' has no ']'";
    }
    return NULL;
}

bool glob_match(const Glob *glob, const char *text) {
    if (glob->prefix_size && strncmp(text, glob->pattern, glob->prefix_size) != 0)
        return false;
    const char *rest = text + glob->prefix_size;
    if (glob->kind == GLOB_GENERAL)
        return match_wildcards(glob->pattern + glob->prefix_size, rest);
    return glob->kind == GLOB_PREFIX || !*rest;
}

bool glob_match_any(const GlobVec *globs, const char *text) {
    VEC_EACH (glob, *globs)
        if (glob_match(glob, text))
            return true;
    return false;
}
