// Reading whole files.
#pragma once

#include "base/arena.h"

// Returns 0 or an errno value. The bytes last until job_clean_up. Pipes work too.
int file_try_read(Task *task, const char *path, Str *contents);
// Fails with a message that names the path.
Str file_read(Task *task, const char *path);

// Ends the life of all that has been read, more quickly than job_clean_up would.
void file_release_all(Task *task);

bool file_exists(const char *path);
// "dir/name", or `name` if that is absolute or `dir` is empty.
const char *path_join(Task *task, Str dir, const char *name);
// Up to and including the last slash; empty if there is none.
Str path_directory(const char *path);
