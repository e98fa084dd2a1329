// Wildcard patterns, as in linker and version scripts: * ? [a-z] [!a-z] [[:digit:]] and backslash.
#pragma once

#include "base/vec.h"

typedef enum { GLOB_EXACT, GLOB_PREFIX, GLOB_GENERAL } GlobKind;

typedef struct {
    GlobKind kind;
    const char *pattern;
    size_t prefix_size; // The literal characters before the first wildcard.
} Glob;

typedef VEC(Glob) GlobVec;

// Both borrow the text.
Glob glob_compile(const char *pattern);
Glob glob_literal(const char *text);

// Why the pattern is malformed, or null. It can still be used: a '[' that is never closed stands
// for itself, and a final backslash matches nothing.
const char *glob_fault(const char *pattern);

enum { GLOB_WILDCARD = -1, GLOB_UNCLOSED = -2 };

// Steps over one element of a pattern. Returns the byte that it stands for, GLOB_WILDCARD for any
// wildcard or set, or 0 at the end. Nothing can be read after GLOB_UNCLOSED.
int glob_next(const char **at);

bool glob_match(const Glob *glob, const char *text);
bool glob_match_any(const GlobVec *globs, const char *text);
