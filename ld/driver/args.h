// Command-line arguments into a Config.
#pragma once

#include "driver/options.h"
#include "model/config.h"

// Starts zeroed but for `config`.
typedef struct {
    Config *config;
    InputMode mode;
    VEC(InputMode) saved_modes;
    const Option *pending; // Its value is the next argument.
    const char *pending_spelling;
    const char *default_script;
    bool in_group, warn_unresolved, is_host_link;
    size_t response_count, response_bytes;
} ArgParser;

// Copies the strings. Calls add up, so an option's value may come in the next one. Reports every
// bad option, and fails for a response file that cannot be split.
void args_parse(Task *task, ArgParser *parser, size_t count, const char *const *args);

// An input at this point of the command line. Copies `name` and borrows `bytes`.
void args_add_input(Task *task, ArgParser *parser, InputKind kind, const char *name, Str bytes);

// Reports what is wrong with the arguments as a whole, and settles options that depend on others.
void args_finish(Task *task, ArgParser *parser);
