// LLVM bitcode. The library cannot read or compile it; a host that has loaded LLVM does both.
#pragma once

#include "model/link.h"

typedef enum {
    BITCODE_DEFINED,
    BITCODE_WEAK,
    BITCODE_UNDEFINED,
    BITCODE_WEAK_UNDEFINED,
    BITCODE_COMMON,
} BitcodeKind;

// What the link has decided about a file's symbol.
typedef enum {
    RESOLVED_NOWHERE,
    RESOLVED_IN_BITCODE, // The definition that counts is in other bitcode,
    RESOLVED_IN_OBJECT,  // or in an object or a script,
    RESOLVED_IN_SHARED,  // or in a shared object.
    PREVAILS_IN_BITCODE, // It is this one, and only bitcode can see it;
    PREVAILS_EXPORTED,   // or the loader too;
    PREVAILS_KEPT,       // or an object, a script or an option names it.
} Resolution;

typedef struct {
    const char *name;
    const char *comdat; // Null if it is in none.
    BitcodeKind kind;
    uint8_t visibility;    // As in ELF.
    Resolution resolution; // Set for loaded files, before they are compiled.
} BitcodeSymbol;

// InputFile.bitcode
typedef struct {
    VEC(BitcodeSymbol) symbols;
} Bitcode;

typedef VEC(Str) ObjectImages;

struct LtoHost {
    // Fills in the symbols of every bitcode input, needed or not.
    void (*read)(Task *task, Link *link, FileVec files);
    // Compiles those that were loaded.
    ObjectImages (*compile)(Task *task, Link *link);
};

// Gives the bitcode inputs symbol tables and groups as objects have them, so that resolution
// treats both alike.
void bitcode_read_inputs(Task *task, Link *link);

// Fails, and sets needs_lto, if there is no host.
void bitcode_require_host(Task *task, Link *link, const InputFile *file);
