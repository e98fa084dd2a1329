// Reading whole files.
#pragma once

#include "base/arena.h"

// Returns 0 or an errno value. The bytes last until job_clean_up. Pipes work too.
int file_try_read(Task *task, const char *path, Str *contents);
// Fails with a message that names the path.
Str file_read(Task *task, const char *path);

// Tells one state of one file from any other.
typedef struct {
    uint64_t device, inode, size, modified_s, modified_ns;
} FileStamp;

typedef struct {
    int fd;
    FileStamp stamp;
} OpenFile;

// Returns false unless all of the range could be read.
bool file_read_at(const OpenFile *file, uint64_t offset, void *to, size_t size);

// As file_read, but a regular file that is too small to be mapped is first offered to `reader`.
// If that returns true, nothing more is read and the result is null.
typedef bool PartReader(Task *task, const OpenFile *file, void *arg);
Str file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg);

// Reads a range that such a reader left. Fails if the file is no longer as it was.
void file_read_again(Task *task, const char *path, const FileStamp *stamp, uint64_t offset,
                     void *to, size_t size);

// Ends the life of all that has been read, more quickly than job_clean_up would.
void file_release_all(Task *task);

bool file_exists(const char *path);
// "dir/name", or `name` if that is absolute or `dir` is empty.
const char *path_join(Task *task, Str dir, const char *name);
// Up to and including the last slash; empty if there is none.
Str path_directory(const char *path);
