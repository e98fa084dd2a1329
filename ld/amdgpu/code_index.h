// Where the functions of an object begin and end.
#pragma once

#include "model/link.h"

// Aliases are one function.
typedef struct {
    const Section *section;
    uint64_t offset;
} CodePlace;

// A place that has a symbol of the type FUNC, or a global one without a type, as hand-written
// functions often do. Other labels are taken to lie inside a function.
typedef struct {
    uint64_t offset;
    uint64_t size;             // 0 if no symbol gives it.
    struct Function *function; // Null until the call graph has a node for it.
    const char *name;          // The best of its names,
    uint32_t symbol;           // and that symbol.
    uint32_t frame;            // 1 + its size in .stack_sizes; 0 if that does not list it.
    bool has_aliases;
} FunctionStart;

typedef struct {
    FunctionStart *starts; // Sorted by section, and then by offset.
    // Where each section's starts begin, by its position in InputFile.sections, and then the end.
    uint32_t *first_start;
    // Clang's tables of LDS addresses, static and dynamic, with a row for each kernel of the unit.
    const ElfSymbol *lds_tables[2];
    bool is_joined; // `-r` made it of several units, whose compilers did not see each other's code.
} CodeIndex;

CodeIndex code_index_make(Task *task, const InputFile *file);
// Sets the frames that one of the file's .stack_sizes sections gives.
void code_index_read_frames(Task *task, const Link *link, CodeIndex *index, const Section *section);

// The function that holds a place, or null if none does. One without a size goes on until the next.
// `end` gets where that function ends, or else where the next begins.
FunctionStart *code_index_find(const CodeIndex *index, CodePlace place, uint64_t *end);

bool code_index_is_lds_table(const CodeIndex *index, CodePlace place);

static inline size_t section_position(const Section *section) {
    return (size_t)(section - section->file->sections);
}

static inline bool section_is_code(const Section *section) {
    return section_is_input(section) && section->flags & SHF_EXECINSTR;
}
