// Running the assembler in memory, and reading what it made.
#pragma once

#include "as/assemble.h"
#include "base/diag.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// A cmocka group's setup and teardown: each test's state is then a Task.
int start_task(void **state);
int finish_task(void **state);

// Removes and returns the text before the next `separator`, or all of it.
char *take_part(char **text, const char *separator);

// From words such as "gfx1100 amdgcn-amd-amdpal +real-true16".
AsOptions options_of(Task *task, const char *words);

// The first line of each message, then the object if there is one: a sorted line for each section,
// symbol and relocation. The source is called "a.s".
const char *outcome_of(Task *task, const AsOptions *options, Str source);
