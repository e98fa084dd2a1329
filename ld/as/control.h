// Which text is read next: conditions, included files, repetition and macros.
#pragma once

#include "as/state.h"

static inline bool is_skipping(const Assembler *as) {
    return as->conditions.count && !as->conditions.items[as->conditions.count - 1].active;
}

const Text *text_of_file(Assembler *as, const char *name, Str bytes);
// Finds and reads the file that the next string names. Returns its path.
const char *parse_included_file(Assembler *as, Str *bytes);

// Counts text that is read besides the main file against the limit.
void charge_expansion(Assembler *as, uint64_t size);
// Has `text` read after this statement.
void insert_text(Assembler *as, const Text *text);
// The text up to a comma outside brackets, or to the end of the statement. With `blank_ends`, also
// up to a blank that has no operator beside it.
Str parse_argument(Assembler *as, bool blank_ends);

// False if there is no macro of that name.
bool run_macro(Assembler *as, Str name);
