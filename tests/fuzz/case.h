// A case is a whole command in one file, so that a fuzzer can vary any piece of it: the program and
// its arguments, one a line, and then each file that it reads, after a line "--- NAME".
#pragma once

#include "base/str.h"

#include <glob.h>

#define PART_MARK "\n--- "

enum { MAX_PARTS = 32, MAX_CASE_SIZE = 32 << 10 };

typedef struct {
    Str name; // Empty for the command, which comes first.
    Str bytes;
} Part;

typedef struct {
    Part parts[MAX_PARTS];
    size_t count;
} Case;

// Any bytes are a case. The parts point into them.
Case case_parse(Str bytes);
bool case_runs(const Case *test, const char *program);
// Removes and returns the first line.
Str take_line(Str *text);

// Makes the case's files the only ones that the linker and the assembler can see.
void files_serve(const Case *test);
// The contents of one of them, with a null `data` if there is none.
Str files_find(const char *path);

typedef struct {
    bool succeeded;
    uint64_t digest; // Of the messages and the output; 0 if it needed too much memory.
} Outcome;

// None of these may change the outcome.
typedef struct {
    bool is_variant; // Other thread count, and other bytes in fresh memory.
    // Asked at each allocation. After a refusal the command is run again, a link on the same
    // handle.
    bool (*refuses_memory)(void);
} Conditions;

// Aborts if the command hangs, or breaks a promise of the library.
Outcome case_run(Str bytes, Conditions conditions);

// The paths of the cases in a folder. Exits if there are none.
glob_t case_list(const char *folder);
// The bytes last until the next call, in a buffer of MAX_CASE_SIZE.
Str case_read(const char *path);
