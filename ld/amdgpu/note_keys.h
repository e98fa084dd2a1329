// Makes one value of those that several notes give to a top-level key of the metadata.
#pragma once

#include "amdgpu/notes.h"

typedef struct {
    const NotePair *first;
    VEC(Cursor) values; // In input order.
} NoteKey;

// The encoded value, for any key but the kernel list.
Str note_key_merge(Task *task, const Link *link, const NoteKey *key);
