// What the readers of this folder share.
#pragma once

#include "container/container.h"

// The limit on the entries of one bundle or offload binary. Entries may share their bytes, so
// without it a small file could ask for any amount of work.
enum { MAX_CONTAINER_ENTRIES = 4096 };

typedef struct {
    Task *task;
    const char *label;
    Str file; // Offsets count from its start.
    Container *container;
} Reader;

static inline uint64_t reader_offset(const Reader *reader, const char *at) {
    return (uint64_t)(at - reader->file.data);
}

// "LABEL: damaged WHAT at offset N: CAUSE"
_Noreturn void reader_reject(const Reader *reader, const char *what, const char *at,
                             const char *cause);
void reader_check_count(const Reader *reader, const char *what, const char *at, uint64_t count);

// Adds a package that starts at `at`. The pointer lasts until the next call.
Package *reader_add_package(const Reader *reader, const char *at);

// Reads the bundles and offload binaries that lie back to back in a part of the file.
void reader_walk(const Reader *reader, Str part, bool is_finished);
