// The assembler as a function, from text in memory to an object in memory.
#pragma once

#include "base/vec.h"

// A zeroed one is amdgcn-amd-amdhsa with no processor, which is enough for data.
typedef struct {
    const char *triple;
    const char *processor;
    TextVec features;    // Comma-separated lists, as for -mattr.
    TextVec definitions; // "name=value"
    TextVec include_dirs;
    unsigned code_object_version; // 0 for the newest.
    bool no_warnings, fatal_warnings;
    bool no_files; // Refuse .include and .incbin, for text that is not trusted.
} AsOptions;

// Returns whether there is an object. It lives in the task's arena, and the messages wait in the
// task for diag_take. `name` stands for the text in messages. It never unwinds.
bool as_assemble(Task *task, const AsOptions *options, const char *name, Str text, Str *object);
