// The syntax trees of linker scripts, version scripts and dynamic lists. Nothing here evaluates.
#pragma once

#include "base/glob.h"
#include "base/source.h"
#include "base/strmap.h"

typedef enum {
    EXPR_NUMBER, // number
    EXPR_DOT,
    EXPR_SYMBOL, // name

    // Of args[0].
    EXPR_NEGATE,
    EXPR_NOT,
    EXPR_COMPLEMENT,
    EXPR_ABSOLUTE,
    EXPR_LOG2CEIL,
    EXPR_DATA_SEGMENT_RELRO_END, // Takes no argument: both are ignored, as in lld.

    // Of args[0] and args[1].
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_AND,
    EXPR_OR,
    EXPR_XOR,
    EXPR_LESS,
    EXPR_LESS_EQUAL,
    EXPR_GREATER,
    EXPR_GREATER_EQUAL,
    EXPR_EQUAL,
    EXPR_NOT_EQUAL,
    EXPR_LOGICAL_AND,
    EXPR_LOGICAL_OR,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_ALIGN,     // ALIGN(value, alignment)
    EXPR_ALIGN_DOT, // ALIGN(args[0])

    EXPR_CONDITIONAL, // args[0] ? args[1] : args[2]
    EXPR_ASSERT,      // args[0], with the message in name; its value is dot.

    // Of the output section, region or symbol called name.
    EXPR_ADDR,
    EXPR_LOADADDR,
    EXPR_SIZEOF,
    EXPR_ALIGNOF,
    EXPR_ORIGIN,
    EXPR_LENGTH,
    EXPR_DEFINED,

    EXPR_SIZEOF_HEADERS,
    EXPR_MAX_PAGE_SIZE,
    EXPR_COMMON_PAGE_SIZE,
} ExprKind;

enum { MAX_EXPR_HEIGHT = 1000 }; // Too much for a small stack, if a walk recurses.

typedef struct Expr {
    ExprKind kind;
    uint32_t height;
    SourcePlace place;
    uint64_t number;
    const char *name;
    const struct Expr *args[3];
} Expr;

typedef enum {
    SORT_DEFAULT,
    SORT_NONE,
    SORT_NAME,
    SORT_ALIGNMENT,
    SORT_PRIORITY,
    SORT_REVERSE
} SortKey;

// Part of a rule: `SORT(SORT_BY_ALIGNMENT(EXCLUDE_FILE(a.o) .text .text.*))`.
typedef struct {
    GlobVec excluded_files;
    GlobVec names;
    SortKey outer_sort, inner_sort;
} SectionPattern;

// `KEEP(file(patterns...))`. A file pattern sees an archive member as "archive:member".
typedef struct {
    Glob file;
    GlobVec excluded_files; // By an EXCLUDE_FILE before the file pattern.
    bool outside_archives;  // ":file", which no member matches.
    bool keep;
    uint64_t with_flags, without_flags; // INPUT_SECTION_FLAGS
    VEC(SectionPattern) patterns;
} InputRule;

typedef enum {
    COMMAND_ASSIGN, // name = value; `name` is null for dot. `a += b` becomes `a = a + b`.
    COMMAND_ASSERT, // value is an EXPR_ASSERT.
    COMMAND_DATA,   // BYTE to QUAD: data_size bytes of value.
    COMMAND_INPUT,  // rule
    COMMAND_OUTPUT, // output
} CommandKind;

typedef struct {
    CommandKind kind;
    SourcePlace place;
    const char *text; // Of an assignment or data: as written, on one line, for the map file.
    const char *name;
    const Expr *value;
    bool provide, hidden;
    uint8_t data_size;
    const InputRule *rule;
    const struct OutputSpec *output;
} Command;

typedef VEC(Command) CommandVec;

typedef enum { ONLY_ALWAYS, ONLY_IF_RO, ONLY_IF_RW } Constraint;

// `name address (type) : AT(..) ALIGN(..) SUBALIGN(..) { ... } >region AT>region :phdr =fill`.
// What the script leaves out is null or 0.
typedef struct OutputSpec {
    const char *name; // "/DISCARD/" too.
    SourcePlace place;
    const Expr *address, *load_address, *align, *subalign;
    const Expr *fill;   // From `=fill` or FILL(); the last one holds for the whole section.
    const Expr *type;   // (TYPE=...), and SHT_NOBITS for (NOLOAD).
    bool not_allocated; // (COPY), (INFO), (OVERLAY)
    Constraint constraint;
    const char *region, *load_region;
    TextVec phdrs;
    CommandVec commands;
    // The sections of an OVERLAY follow each other as COMMAND_OUTPUTs. Only the first carries the
    // overlay's address and load address; each has its region and points to the first.
    const struct OutputSpec *overlay;
} OutputSpec;

typedef struct {
    const char *name;
    SourcePlace place;
    const Expr *origin, *length;
    // Attributes as SHF_* masks, in lld's sense: a section fits if it has one of `flags` or lacks
    // one of `inverted_flags`, unless it has one of `negative_flags` or lacks one of
    // `negative_inverted_flags`.
    uint32_t flags, inverted_flags, negative_flags, negative_inverted_flags;
} RegionSpec;

typedef struct {
    const char *name;
    SourcePlace place;
    uint32_t type;
    bool has_file_header, has_program_headers;
    const Expr *load_address, *flags;
} PhdrSpec;

// `SECTIONS { ... } INSERT AFTER where`. The commands themselves are in Script.commands.
typedef struct {
    TextVec names;
    const char *where;
    bool after;
    SourcePlace place;
} Insertion;

// NOCROSSREFS(sections...), or NOCROSSREFS_TO(first others...).
typedef struct {
    TextVec sections;
    bool only_to_first;
    SourcePlace place;
} NoCrossRefs;

// From INPUT and GROUP; "-lname" is a library.
typedef struct {
    const char *name;
    bool as_needed;
    SourcePlace place;
} ScriptInput;

typedef struct {
    Glob glob;
    bool is_cxx; // Inside extern "C++": it matches demangled names.
    SourcePlace place;
} SymbolPattern;

typedef VEC(SymbolPattern) SymbolPatternVec;

typedef struct {
    const char *name; // Null for an anonymous node, which is alone in its file.
    SourcePlace place;
    SymbolPatternVec globals, locals;
} VersionNode;

// All the scripts of a link, added up in order. A zeroed one is the empty script.
typedef struct {
    CommandVec commands; // Those at the top level and those in SECTIONS, in one list.
    bool has_sections;   // Some SECTIONS has no INSERT, so it replaces the default layout.
    bool has_relro_end, has_alignof;    // Some expression uses DATA_SEGMENT_RELRO_END; ALIGNOF.
    TextVec addressed_sections;         // Those that ADDR or LOADADDR names.
    VEC(const OutputSpec *) overwrites; // OVERWRITE_SECTIONS
    VEC(Insertion) insertions;
    VEC(NoCrossRefs) no_cross_refs;
    VEC(RegionSpec) regions;
    StrMap region_names; // From the name of a region or an alias to the region's name.
    VEC(PhdrSpec) phdrs;
    VEC(ScriptInput) inputs;
    TextVec search_dirs, externs;
    const char *sysroot; // From the options, before any script is read. May be null.
    const char *entry, *output;
    bool has_output_format, binary_output; // The first OUTPUT_FORMAT counts.
    VEC(VersionNode) versions;
    SymbolPatternVec dynamic_list;
    VEC(const Source *) sources;             // Every file that was parsed, INCLUDEd ones too.
    size_t constraint_count, inserted_count; // Of output sections, for their limits.
} Script;

// Each adds to `script`, or fails with the place. INCLUDE looks in the current directory, then in
// `library_dirs`, then in the script's search_dirs.
void script_parse(Task *task, Script *script, const Source *source, const TextVec *library_dirs);
void script_parse_versions(Task *task, Script *script, const Source *source);
void script_parse_dynamic_list(Task *task, Script *script, const Source *source);
// --retain-symbols-file: plain names, which stand for a version script that hides all others.
void script_parse_retained(Task *task, Script *script, const Source *source);
// "name=expression"
void script_parse_defsym(Task *task, Script *script, const Source *source);

// Compiles a pattern that the user wrote at `place`, and warns if it is malformed.
Glob script_glob(Task *task, SourcePlace place, const char *pattern);
// The same for the value of an option.
Glob script_option_glob(Task *task, const char *option, const char *pattern);

// Warns, with the place, of something in a script that has no effect.
void script_warn_ignored(Task *task, SourcePlace place, const char *text);

// A leading '=' in a path stands for the sysroot.
const char *script_under_sysroot(Task *task, const Script *script, const char *path);
