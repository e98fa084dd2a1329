// How the values that several notes give to one top-level key become one.
#pragma once

#include "amdgpu/notes.h"

typedef struct {
    const NotePair *first;
    VEC(Cursor) values; // In input order.
} NoteKey;

// The encoded value, for any key but the kernel list.
Str note_key_merge(Task *task, const Link *link, const NoteKey *key);
