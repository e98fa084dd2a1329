// Reads an object's DWARF, versions 2 to 5, as far as is needed to give a place its source line.
//
// The bytes are not trusted. A read that fails marks its cursor as damaged and gives zero, so a
// reader runs to its end without checks, and the message merely goes without its line.
#pragma once

#include "model/section.h"

#include <stdlib.h>

// An offset in one of the object's sections. Before the link, that is all that an address can be.
typedef struct {
    uint64_t offset;
    uint32_t section; // The index of its header; 0 for a plain number.
} DwarfAddress;

typedef struct {
    uint64_t field;
    DwarfAddress target;
} DwarfReloc;

typedef struct {
    Str bytes;              // Inflated.
    VEC(DwarfReloc) relocs; // By field.
    bool has_addends;
} DwarfSection;

typedef struct {
    const DwarfSection *section;
    uint64_t at, end;
    unsigned version, offset_size, address_size; // Of the unit.
    bool is_damaged;
} DwarfCursor;

// Each string runs to a NUL, or else to the end of its Str. It is measured only if it is shown.
typedef struct {
    Str folder, name;
} SourceFile;

typedef struct {
    uint64_t offset; // In .debug_line.
    VEC(SourceFile) files;
} LineTable;

typedef struct {
    DwarfAddress start;
    uint64_t size;
    const LineTable *table;
    uint32_t file, line;
} SourceRange;

typedef VEC(SourceRange) SourceRangeVec;

typedef struct {
    const InputFile *file;
    DwarfSection strings, line_strings;
    VEC(LineTable *) tables; // By offset.
    SourceRangeVec ranges;
} Dwarf;

// A binary search of a sorted VEC, which may be empty.
#define VEC_FIND(vec, key, compare)                                                                \
    ((vec).count ? bsearch(key, (vec).items, (vec).count, sizeof *(vec).items, compare) : NULL)

// Empty if the file has no section of that name. Fails if it cannot be inflated.
DwarfSection dwarf_section(Task *task, const InputFile *file, const char *name);
DwarfCursor dwarf_cursor(const DwarfSection *section);
bool dwarf_has_more(const DwarfCursor *cursor);
void dwarf_give_up(DwarfCursor *cursor);

// Moves past `size` bytes, and returns a cursor for them.
DwarfCursor dwarf_take(DwarfCursor *cursor, uint64_t size);
// The same for a unit, which starts with its length and version. The result is past those.
DwarfCursor dwarf_take_unit(DwarfCursor *cursor);

uint64_t dwarf_number(DwarfCursor *cursor, uint64_t size);
uint64_t dwarf_uleb(DwarfCursor *cursor);
int64_t dwarf_sleb(DwarfCursor *cursor);
Str dwarf_string(DwarfCursor *cursor);
// A field that a relocation may complete: an address, or an offset into another debug section.
DwarfAddress dwarf_address(DwarfCursor *cursor, uint64_t size);

// An attribute's value. Only the field that suits its form is set.
typedef struct {
    uint64_t number;
    Str text;
    DwarfCursor block;
} DwarfValue;

enum { DW_FORM_implicit_const = 0x21 }; // Its value is in the abbreviation, so this reads nothing.
DwarfValue dwarf_value(const Dwarf *dwarf, DwarfCursor *cursor, uint64_t form);

int dwarf_compare_addresses(DwarfAddress a, DwarfAddress b);
// Sorts by address, and in a fixed order where ranges start together.
void source_ranges_sort(SourceRangeVec *ranges);
// The last of the sorted ranges that starts at or before the address in its section, or null.
const SourceRange *source_ranges_find(const SourceRangeVec *ranges, DwarfAddress address);

// These add to `ranges`: the code's from lines.c, and after that the data's from variables.c.
void dwarf_read_lines(Task *task, Dwarf *dwarf);
void dwarf_read_variables(Task *task, Dwarf *dwarf);
