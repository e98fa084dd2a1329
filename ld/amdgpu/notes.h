// The metadata notes of the inputs, taken apart.
#pragma once

#include "amdgpu/gpu.h"
#include "amdgpu/message_pack.h"
#include "target/note.h"

#define NOTE_OWNER "AMDGPU"
#define KEY_KERNELS "amdhsa.kernels"
#define KEY_PIPELINES "amdpal.pipelines"

typedef VEC(Str) StrVec;

// A top-level key and its value.
typedef struct {
    Str key, raw_key;
    Cursor value;
} NotePair;

// What one object's notes hold.
typedef struct {
    Section **sections;
    size_t section_count;
    size_t note_count;
    Section *first_section; // The first section with a metadata note.
    VEC(NotePair) pairs;
    StrVec entries;              // For the kernels that it defines, as they go into the output.
    VEC(Cursor) foreign_entries; // Entries for kernels that another file defines.
    bool is_changed;             // An entry was dropped or rewritten.
} FileNotes;

// Moves `section` past its next note and returns true, or returns false at the end. `metadata` gets
// the note's data if it is a metadata note, and otherwise a null section.
bool note_next(Task *task, Cursor *section, Cursor *metadata);

// Fills in all but the sections. Files may be read at the same time.
void notes_read(Task *task, const Link *link, FileNotes *notes);
// Afterwards, one file at a time: takes the foreign entries whose kernels still have none.
void notes_adopt_foreign_entries(Task *task, const Link *link, FileNotes *notes);

// The most LDS that a PAL note gives to any shader.
uint64_t note_pal_lds_size(Task *task, const Section *section);
