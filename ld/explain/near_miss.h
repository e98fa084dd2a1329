// Finds the definition that an undefined name was probably meant for.
#pragma once

#include "model/link.h"

// The search compares each name with every definition, so it takes only this many at once.
enum { MAX_NEAR_MISSES = 64 };

// From the least likely to the most.
typedef enum {
    MISS_NONE,
    MISS_SPELLING,
    MISS_SCOPE,      // The same name and parameters, in another namespace or class.
    MISS_SIGNATURE,  // The same name, with other parameters.
    MISS_WANTED_C,   // C code calls a C++ function.
    MISS_WANTED_CXX, // C++ code calls a C function.
    MISS_VERSION,    // It has a version, which the reference lacks.
    MISS_STATIC,     // It is local to another file.
} MissKind;

typedef struct {
    // The caller sets the name and the place of a reference if any, and zeroes the rest.
    const char *wanted;
    const Section *section;
    uint64_t offset;

    MissKind kind;
    const char *found;
    const InputFile *file;
    uint32_t index; // Of the symbol in `file`; 0 if only an archive's index names it.
} NearMiss;

typedef struct {
    Task *task;
    NearMiss *misses;
    struct Name *wanted;
    size_t count;
} NearMissSearch;

// Fills in each miss from the definitions of the link's inputs.
NearMissSearch near_miss_search(Task *task, const Link *link, NearMiss *misses, size_t count);
// Tries one more definition.
void near_miss_offer(const NearMissSearch *search, const char *raw, const InputFile *file,
                     uint32_t index);

// Adds notes to the latest message. Returns false if there is nothing to say.
bool near_miss_note(Task *task, const Link *link, const NearMiss *miss);

// Searches for one name and adds the notes, unless there have been too many errors for that.
void near_miss_suggest(Task *task, const Link *link, const char *name);
