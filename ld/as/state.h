// What the assembler knows while it reads: one pass fills it, then fixups.c and object.c finish.
#pragma once

#include "amdgpu-ld/relocs.h"
#include "as/assemble.h"
#include "base/diag.h"
#include "base/source.h"
#include "base/strmap.h"
#include "target/elf.h"
#include "target/target_id.h"

enum {
    MAX_MESSAGES = 100,
    MAX_INPUT_DEPTH = 100,   // Of .include, .rept, .irp and macros together.
    MAX_NESTING = 1000,      // Of an expression, with the symbols that it goes through.
    MAX_EXPANSION = 1 << 26, // Bytes of text that repetition and inclusion may add.
    MAX_CONTENTS = 1 << 28,  // Bytes of all sections that have contents.
};

typedef struct AsSection AsSection;
typedef struct AsSymbol AsSymbol;
typedef struct Expr Expr;
typedef struct Text Text;

typedef struct {
    const Text *text;
    size_t offset;
} Place;

// A file, or copies of some lines of another text with their parameters replaced.
struct Text {
    Source source;
    Place origin;      // Of the first copied line; no text for a file.
    size_t line_count; // Of one copy.
};

typedef enum {
    TOKEN_END, // Of the statement.
    TOKEN_NAME,
    TOKEN_INTEGER,
    TOKEN_FLOAT,
    TOKEN_NUMBERED, // 1b, 1f
    TOKEN_STRING,
    TOKEN_SIGN,
    TOKEN_BAD,
} TokenKind;

typedef struct {
    TokenKind kind;
    Str text;
    Place place;
    uint64_t value;
    const char *fault; // Why it is TOKEN_BAD.
} Token;

// There is no node for a relocation specifier: see Operand.
struct Expr {
    enum { EXPR_NUMBER, EXPR_SYMBOL, EXPR_BINARY } kind;
    unsigned depth;
    union {
        uint64_t number;
        AsSymbol *symbol;
        struct {
            const struct Operator *op;
            const Expr *left, *right;
        };
    };
};

// One operand makes at most one relocation, so its specifier stands outside the tree.
typedef struct {
    const amdgpu_reloc *specifier;
    const Expr *expr;
    Place place;
} Operand;

// plus - minus + number
typedef struct {
    AsSymbol *plus, *minus;
    uint64_t number;
} Value;

typedef enum { SYM_UNDEFINED, SYM_LABEL, SYM_VARIABLE, SYM_COMMON, SYM_LDS } AsSymbolKind;

struct AsSymbol {
    Str name;
    Place place; // Of its definition, or else of its first mention.
    AsSymbolKind kind;
    AsSection *section; // Also of a variable that has been found to be an address.
    uint64_t value;     // The alignment, for SYM_COMMON and SYM_LDS.
    uint64_t size;
    Operand size_expr;
    uint8_t binding, type, visibility;
    bool has_binding;
    bool temporary; // Left out of the symbol table unless a record needs it.
    bool needed;    // By a relocation or a group.
    bool mentioned; // Other than by symbol_described.
    uint32_t index;

    // Variables only. A value stands for good once it is settled, else for one evaluation.
    const Expr *expr;
    Value cached;
    uint64_t cached_in;
    bool settled, evaluating, fixed;
};

typedef struct {
    uint64_t offset;
    const amdgpu_reloc *row;
    AsSymbol *symbol; // May be null.
    int64_t addend;
} Record;

typedef struct {
    AsSymbol *signature;
    bool comdat;
    VEC(AsSection *) members;
    uint32_t index;
} AsGroup;

struct AsSection {
    Str name;
    Place place;
    uint32_t type;
    uint64_t flags, entry_size, align, size;
    Buffer bytes; // Empty for SHT_NOBITS.
    AsGroup *group;
    AsSymbol *linked_to;
    AsSymbol *symbol; // Its STT_SECTION symbol.
    VEC(Record) records;
    uint32_t index; // Its relocation section, if any, is the next.
};

typedef enum {
    FIXUP_DATA,
    FIXUP_LITERAL,
    FIXUP_BRANCH,
    FIXUP_ULEB,
    FIXUP_SLEB,
    FIXUP_RECORD, // .reloc
} FixupKind;

// A field whose value waits for the end of the text.
typedef struct {
    FixupKind kind;
    unsigned size;
    AsSection *section;
    uint64_t offset;
    const Expr *where; // For .reloc, in place of the offset.
    Operand operand;
} Fixup;

typedef struct {
    Place place;
    bool active, taken, has_else;
} Condition;

typedef struct {
    AsSection *current, *previous;
} SectionPair;

typedef struct {
    Task *task;
    const AsOptions *options;

    const Processor *processor; // May be null.
    TargetId target_id;
    uint8_t os_abi;
    unsigned code_object_version;
    bool wave32, true16, cu_mode, tg_split;

    Token token;
    Place statement;      // Where its directive or mnemonic stands.
    Place next;           // Just past the token.
    VEC(Place) suspended; // Where each enclosing text goes on.
    Place pending;        // A text to start after this statement.
    uint64_t expanded;
    VEC(Condition) conditions;
    StrMap directives, instructions, macros;
    uint64_t macro_calls;
    size_t errors, warnings;
    bool stopped;

    StrMap symbol_names, numbered_labels;
    VEC(AsSymbol *) symbols;
    uint64_t temporaries, evaluations;
    uint64_t nodes_made, nodes_visited; // Of expressions.
    unsigned nesting;

    StrMap section_keys, group_names;
    VEC(AsSection *) sections;
    VEC(AsGroup *) groups;
    SectionPair at;
    VEC(SectionPair) section_stack;
    uint64_t contents;
    VEC(Fixup) fixups;

    bool has_addrsig;
    VEC(Str) significant;
    struct KernelBlock *kernel; // Inside .amdhsa_kernel.
    struct InfoBlock *info;     // Inside .amdgpu_info.
    Place block;                // Where either was opened.
    StrMap info_strings;
} Assembler;
