// Finding the files that -l, -T and scripts name.
#pragma once

#include "model/link.h"

// Each returns a path, or null if there is no such file.
const char *search_library(Task *task, const Link *link, const char *name, bool is_static);
// In the current directory, then in the library directories.
const char *search_file(Task *task, const Link *link, const char *name);
// Beside the script first.
const char *search_script_input(Task *task, const Link *link, const ScriptInput *input);

// Adds the directories that were searched to the latest message.
void search_explain(Task *task, const Link *link);
