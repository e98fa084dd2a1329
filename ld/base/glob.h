// Wildcard patterns, as in linker and version scripts: * ? [a-z] [!a-z] and backslash.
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

bool glob_match(const Glob *glob, const char *text);
bool glob_match_any(const GlobVec *globs, const char *text);
