// Reads the metadata notes of the inputs, and picks each kernel's entry for the output.
#pragma once

#include "amdgpu/gpu.h"
#include "amdgpu/message_pack.h"
#include "target/note.h"

#define NOTE_OWNER "AMDGPU"
#define KEY_KERNELS "amdhsa.kernels"
#define KEY_PIPELINES "amdpal.pipelines"

// A top-level key and its value.
typedef struct {
    Str key, raw_key;
    Cursor value;
} NotePair;

typedef VEC(NotePair) NotePairVec;

// A kernel's map in the metadata.
typedef struct {
    Cursor place;
    Str symbol;
    uint64_t figures[FIGURE_COUNT];
    bool states_dynamic_stack;
} Entry;

// An entry that goes into the output.
typedef struct {
    Str bytes;
    const Kernel *kernel; // Null if its descriptor is not known.
    bool states_dynamic_stack;
} KeptEntry;

// What one object's notes hold.
typedef struct {
    Section **sections;
    size_t section_count;
    size_t note_count;
    Section *first_section; // The first section with a metadata note.
    NotePairVec pairs;
    VEC(KeptEntry) entries;      // For the kernels that it defines, as they go into the output.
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

// Rewrites the entries of the kernels whose figures have changed since.
void notes_update(Task *task, FileNotes *notes);

// Calls `fn` for each kernel's entry in a section's notes. Returns whether any is a metadata note.
typedef void EntryFn(Task *task, void *arg, const Entry *entry);
bool note_each_entry(Task *task, const Section *section, EntryFn *fn, void *arg);

static inline void kernel_take_entry(Kernel *kernel, const Entry *entry) {
    kernel->entry = entry->place;
    memcpy(kernel->figures, entry->figures, sizeof kernel->figures);
}

// The most LDS that a PAL note gives to any shader.
uint64_t note_pal_lds_size(Task *task, const Section *section);
