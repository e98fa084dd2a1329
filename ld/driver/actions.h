// What each kind of option does to a Config.
#pragma once

#include "driver/args.h"

// `spelling` is the argument as it was written, and `value` is null if there is none. Both are
// borrowed for the whole link.
void option_apply(Task *task, ArgParser *parser, const Option *option, const char *spelling,
                  const char *value);

// Borrows `name`.
void option_add_input(Task *task, ArgParser *parser, InputKind kind, const char *name, Str bytes);
