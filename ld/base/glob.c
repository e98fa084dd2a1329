// Matches a name against one wildcard pattern. Nearly every pattern is a name or a prefix.
#include "base/glob.h"

#include <fnmatch.h>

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

bool glob_match(const Glob *glob, const char *text) {
    if (glob->prefix_size && strncmp(text, glob->pattern, glob->prefix_size) != 0)
        return false;
    const char *rest = text + glob->prefix_size;
    if (glob->kind == GLOB_GENERAL)
        return fnmatch(glob->pattern + glob->prefix_size, rest, 0) == 0;
    return glob->kind == GLOB_PREFIX || !*rest;
}

bool glob_match_any(const GlobVec *globs, const char *text) {
    VEC_EACH (glob, *globs)
        if (glob_match(glob, text))
            return true;
    return false;
}
