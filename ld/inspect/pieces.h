// Takes an input apart, one layer at a time, until only code objects are left.
#pragma once

#include "base/strmap.h"
#include "container/container.h"

typedef enum {
    PIECE_PATH,    // A file that is not read yet.
    PIECE_FILE,    // The bytes of a whole input.
    PIECE_PACKAGE, // The images of one bundle or offload binary.
    PIECE_IMAGE,
} PieceKind;

typedef struct {
    PieceKind kind;
    const char *file; // The input or the archive member: "libx.a(a.o)".
    const char *name; // Unlike any other piece's, and safe as the start of a file's name.
    Str bytes;        // Those that it takes up.
    bool is_mapped;   // They lie in a mapping of a file, so their pages can be given back.
    Package package;

    // Of an image.
    const char *label; // For messages: the file, and where in it.
    Str target;        // As its container names it, if any does.
} InputPiece;

typedef VEC(InputPiece) PieceVec;

// Adds what the piece holds. Damage is reported as an error, and what came before it is kept.
void piece_open(Task *task, const InputPiece *piece, PieceVec *parts);

// Letters, digits and "+-_" stay, and dots if `keep_dots`; any other byte becomes '_'. A long text
// is cut short.
const char *piece_safe_name(Task *task, Str text, bool keep_dots);
// `name`, and from its second use on `name~2` and so on.
const char *piece_unique_name(Task *task, StrMap *used, const char *name);
