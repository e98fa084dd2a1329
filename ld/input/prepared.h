// Prepared inputs: files that are read and indexed once, and then shared by any number of links.
#pragma once

#include "model/link.h"

// One name that a member defines. They are numbered in the order in which resolution would meet
// them in the archive.
typedef struct Definition {
    Str name;
    const Input *member;
    const struct Definition *next; // The next with this name.
} Definition;

// Nothing in it changes once it is made.
typedef struct Prepared {
    const char *name;
    Str bytes;
    bool is_archive;
    InputVec members; // Patterns for the inputs of a link.
    bool is_indexed;  // Every member is a plain object, and `definitions` has all their names.
    VEC(Definition) definitions;
    StrMap first_definitions; // By name.
} Prepared;

// One link's use of a prepared archive whose members it looks up by name.
typedef struct Library {
    const Prepared *prepared;
    InputMode mode;
    size_t offered; // Resolution has passed this many of the definitions.
    StrMap files;   // The members that this link has made files for.
} Library;

// Borrows the name and the bytes.
const Prepared *prepared_make(Task *task, const char *name, Str bytes);

// The one input that stands for a prepared archive.
Input prepared_as_input(Task *task, const Prepared *prepared, InputMode mode);

// Replaces each of those by its members if the link has to see them all. Sets link->libraries to
// the others.
void prepared_settle(Task *task, Link *link);

// The link's own file for a member, made at the first call.
InputFile *library_file(Task *task, Library *library, const Input *member);
