// Lists the members of a GNU, BSD or thin archive.
#pragma once

#include "base/vec.h"

typedef struct {
    const char *name;
    const char *path; // In a thin archive, the file that holds it; otherwise null.
    Str bytes;        // Null in a thin archive.
    uint64_t offset;  // Of its header, which is how the symbol index refers to it.
} ArchiveMember;

typedef struct {
    VEC(ArchiveMember) members;
    bool is_thin;
    Str index;         // The GNU symbol index, not yet checked.
    size_t index_word; // The size of its numbers, 4 or 8; 0 if there is no index.
} Archive;

// Fails with the path and an offset if the archive is damaged.
Archive archive_read(Task *task, const char *path, Str bytes);

_Noreturn void archive_reject(Task *task, const char *path, uint64_t offset, const char *cause);
