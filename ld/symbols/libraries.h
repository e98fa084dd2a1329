// Resolves symbols against prepared archives, whose members are looked up by name.
#pragma once

#include "input/prepared.h"

// If an archive that resolution has passed offers the symbol, makes that member its provider.
void libraries_provide(Task *task, Link *link, Symbol *symbol);
// The same for each of a file's globals.
void libraries_provide_for(Task *task, Link *link, const InputFile *file);
// The same for a name that no file may have mentioned.
void libraries_provide_name(Task *task, Link *link, const char *name);

// The same for the names that a later lazy input is about to offer, so that earlier archives win.
void libraries_offer_first(Task *task, Link *link, const Input *input);

// A walk over the definitions of one archive that meet an undefined name.
typedef struct {
    Library *library;
    uint64_t *wanted; // A bit for each definition.
    size_t objects_seen, adopted_seen;
} LibraryWalk;

// Returns the symbol that is offered next, and sets its member; null at the end of the archive.
Symbol *library_next_offer(Task *task, Link *link, LibraryWalk *walk, InputFile **member);
