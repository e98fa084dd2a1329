// A file that is put together from bytes that lie elsewhere, so that large ones are not copied.
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t offset;
    Str bytes;
} FilePart;

// The bytes between the parts are zero.
typedef struct {
    VEC(FilePart) parts;
    uint64_t size;
} FileParts;

static inline void parts_put(Task *task, FileParts *file, uint64_t offset, Str bytes) {
    if (bytes.size)
        VEC_PUSH(task, file->parts, (FilePart){offset, bytes});
    file->size = max_u64(file->size, offset + bytes.size);
}

static inline FileParts parts_of(Task *task, Str bytes) {
    FileParts file = {0};
    parts_put(task, &file, 0, bytes);
    return file;
}

// The whole file in one block of memory.
static inline char *parts_join(Task *task, const FileParts *file) {
    char *bytes = arena_zeroed(task, 1, file->size, CACHE_LINE);
    VEC_EACH (part, file->parts)
        memcpy(bytes + part->offset, part->bytes.data, part->bytes.size);
    return bytes;
}
