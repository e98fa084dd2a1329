// .amdgpu.info: what each function of an object needs and calls, as the compiler recorded it.
// It is a run of records: a kind, a length, and so many bytes.
#pragma once

#include "amdgpu/gpu.h"

typedef enum {
    INFO_FUNCTION = 1, // Opens a scope; the records up to the next one are about this function.
    INFO_FLAGS,
    INFO_SGPRS,
    INFO_VGPRS,
    INFO_AGPRS,
    INFO_FRAME,
    INFO_USE, // Of an LDS variable or a named barrier.
    INFO_CALL,
    INFO_INDIRECT_CALL,
    INFO_TYPE, // The function's address is taken. It may be defined in another object.
} InfoKind;

enum { INFO_HEADER_SIZE = 2 };

typedef struct {
    unsigned kind; // InfoKind, or one that a later compiler added.
    size_t offset, size;
    uint32_t number;
    Str type;        // For a kind that has one; `number` is its offset in the string table.
    Reloc reference; // For a kind that names a symbol.
} InfoRecord;

typedef struct {
    InfoSections sections;
    size_t at;
    const uint32_t *reloc_at; // By offset: 1 + the index of the relocation there, or 0.
    bool in_scope;
} InfoReader;

// The reader uses the task's scratch buffer.
InfoReader info_start(Task *task, InfoSections sections);
// False at the end. Fails on a malformed record.
bool info_next(Task *task, InfoReader *reader, InfoRecord *record);
