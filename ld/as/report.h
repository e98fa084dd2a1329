// Messages about a place in the text.
#pragma once

#include "as/state.h"

// Gives up the statement; the next one is still read.
_Noreturn void as_fail(Assembler *as, Place place, const char *format, ...) PRINTF_LIKE(3);
// Gives up the whole text, for a limit that every later statement would meet too.
_Noreturn void as_stop(Assembler *as, Place place, const char *format, ...) PRINTF_LIKE(3);
void as_warn(Assembler *as, Place place, const char *format, ...) PRINTF_LIKE(3);

// Runs one step that may fail, and counts the failure.
bool as_try(Assembler *as, void (*step)(Assembler *as, void *arg), void *arg);

// "file:line:column"
const char *place_label(Assembler *as, Place place);
// The offset just past the line break that follows `offset`, or the end.
size_t line_after(Str text, size_t offset);
