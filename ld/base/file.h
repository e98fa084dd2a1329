// Reading input files, and working with paths.
#pragma once

#include "base/vec.h"
#include "system/system.h"

// Returns 0 or an errno value. The bytes last until job_clean_up. Pipes work too.
// It fails only for a file that changes while it is read, or a stream that does not end.
int file_try_read(Task *task, const char *path, Str *contents);
// The same, but it fails with a message that names the path.
Str file_read(Task *task, const char *path);
Str file_read_standard_input(Task *task);

typedef struct {
    SystemFile handle;
    FileStamp stamp;
} OpenFile;

// Returns false unless all of the range could be read.
bool file_read_at(const OpenFile *file, uint64_t offset, void *to, size_t size);

// Memory for `size` of the file's bytes, which lasts until job_clean_up.
char *file_room(Task *task, const OpenFile *file, size_t size);

// As file_read, but a regular file is first offered to `reader`, which may read only parts of it.
// If that returns true, the result is null. A command maps a file of 1 MiB or more instead.
typedef bool PartReader(Task *task, const OpenFile *file, void *arg);
Str file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg);

// Reads a range that such a reader left out. Fails if the file is no longer as it was.
void file_read_again(Task *task, const char *path, const FileStamp *stamp, uint64_t offset,
                     void *to, size_t size);

#define FILE_CHANGED_TEXT " changed while it was being linked; link again when it is complete"

// The path of a mapped file that has been written to since, or null. A signal handler may call it.
const char *file_find_changed(const Job *job);
// Fails if there is such a file.
void file_check_unchanged(Task *task);
// Checks the same and unmaps the files, so that an output can replace one of them.
void file_release_all(Task *task);

bool file_exists(const char *path);
// A pipe cannot be read twice.
bool file_is_pipe(const char *path);
// Makes the directory and its parents, where they are missing.
void file_make_directories(Task *task, const char *path);

// A slash, and on Windows a backslash too.
bool path_is_separator(char c);
// Whether the path starts at a root, or on Windows with a drive.
bool path_is_absolute(const char *path);
// "dir/name", or `name` if that is absolute or `dir` is empty.
const char *path_join(Task *task, Str dir, const char *name);
// Up to and including the last separator; empty if there is none.
Str path_directory(const char *path);
