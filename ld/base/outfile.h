// Writing a file so that it appears complete or not at all.
#pragma once

#include "base/arena.h"

typedef struct OutFile OutFile;

// Starts a file of `size` bytes for `path`; "-" is standard output. Until outfile_commit nothing
// changes at `path`, and job_clean_up removes every trace.
OutFile *outfile_create(Task *task, const char *path, uint64_t size, bool executable);
// Takes disk space for a range that will be written, which makes a full disk show at once and the
// writes cheaper. A range that is neither reserved nor written takes no space.
void outfile_reserve(Task *task, OutFile *file, uint64_t offset, uint64_t size);
// From any thread. Bytes that nobody writes are zero.
void outfile_write(Task *task, OutFile *file, uint64_t offset, const void *data, size_t size);
// Makes the file longer by `data`, for contents whose size is not known ahead. From one thread.
void outfile_append(Task *task, OutFile *file, const void *data, size_t size);
// The file's bytes, all zero, to be written in place. Null unless the whole file is reserved.
char *outfile_map(OutFile *file);
// Takes written bytes of the mapping out of this process's memory. They stay in the file.
void outfile_let_go(OutFile *file, uint64_t start, uint64_t end);
void outfile_commit(Task *task, OutFile *file);

// Creates, writes and commits a file that is not executable.
void outfile_save(Task *task, const char *path, Str contents);
