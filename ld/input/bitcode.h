// LLVM bitcode as an input. The library can neither list its symbols nor compile it. The command
// has LLVM do both, through an LtoHost.
#pragma once

#include "model/link.h"

typedef enum {
    BITCODE_DEFINED,
    BITCODE_WEAK,
    BITCODE_UNDEFINED,
    BITCODE_WEAK_UNDEFINED,
    BITCODE_COMMON,
} BitcodeKind;

// Which definition of a name the link has chosen, as seen from one bitcode file.
typedef enum {
    RESOLVED_NOWHERE,
    RESOLVED_IN_BITCODE, // Another bitcode file has it.
    RESOLVED_IN_OBJECT,  // An object or a script has it.
    RESOLVED_IN_SHARED,  // A shared object has it.
    PREVAILS_IN_BITCODE, // This file has it, and nothing but bitcode names it.
    PREVAILS_KEPT,       // This file has it, and an object, a script or an option names it.
} ResolutionKind;

// What the compiler must know of a symbol to inline it, drop it or address it directly.
typedef struct {
    uint8_t kind;       // ResolutionKind
    uint8_t visibility; // The strictest that any file gave the name.
    bool is_exported;   // This file's definition is visible to the loader.
    bool is_redirected; // By --wrap or a script, so its body must not be inlined.
} Resolution;

typedef struct {
    const char *name;
    const char *comdat; // Null if it is in none.
    BitcodeKind kind;
    uint8_t visibility; // As in ELF.
} BitcodeSymbol;

typedef VEC(BitcodeSymbol) BitcodeSymbolVec;

// InputFile.bitcode
typedef struct {
    BitcodeSymbolVec symbols;
    Resolution *resolutions; // By symbol; set for loaded files just before they are compiled.
    uint32_t number;         // The host's, to tell the files apart.
} Bitcode;

typedef VEC(Str) ObjectImages;

// Each link has a session of its own, so any number of links can use one host at once.
struct LtoHost {
    // Fills in file->bitcode->symbols.
    void (*read)(Task *task, Link *link, InputFile *file);
    // Compiles the loaded `files`. Sets link->is_finished if an option asks for another product
    // than objects, such as assembly.
    ObjectImages (*compile)(Task *task, Link *link, FileVec files);
};

// The pass that parses the bitcode inputs, but for members that an archive's index stands for.
void read_bitcode(Task *task, Link *link);

// Gives the file a symbol table and groups as an object has them, so that resolution treats both
// alike. Without a host it fails, and sets needs_lto.
void bitcode_parse(Task *task, Link *link, InputFile *file);

// The processor that the file was compiled for; null if it names none, or several.
const Processor *bitcode_processor(Task *task, const InputFile *file);

// What follows `prefix` in the last LTO option that starts with it; null if there is none.
const char *bitcode_option(const Config *config, const char *prefix);
