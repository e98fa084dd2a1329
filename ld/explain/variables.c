// Finds in .debug_info where each variable is declared, since line tables cover only code.
//
// A unit is a run of entries. Each starts with the number of an abbreviation, which lists the
// entry's attributes and their forms. A variable's location gives its address, and the symbol at
// that address gives its size.
#include "explain/dwarf.h"

enum { DW_UT_compile = 1, DW_UT_partial = 3 };
enum { DW_TAG_member = 0x0d, DW_TAG_variable = 0x34 };
enum {
    DW_AT_location = 0x02,
    DW_AT_stmt_list = 0x10,
    DW_AT_decl_file = 0x3a,
    DW_AT_decl_line = 0x3b,
    DW_AT_specification = 0x47,
    DW_AT_addr_base = 0x73,
};
enum { DW_OP_addr = 0x03, DW_OP_addrx = 0xa1 };

// Some attributes take no bytes in an entry, so without a limit each entry could cost a long list.
enum { MAX_ATTRIBUTES = 64 };

typedef struct {
    uint64_t name, form, constant;
} Attribute;

typedef struct {
    uint64_t table, code; // The table's offset, and the number in it.
    uint64_t tag;
    size_t first, count; // Of its attributes.
} Abbreviation;

typedef struct {
    uint64_t offset; // In its unit.
    uint64_t specification;
    DwarfCursor location;
    uint32_t file, line;
    bool has_file;
} Entry;

typedef struct {
    Task *task;
    Dwarf *dwarf;
    DwarfSection addresses;
    VEC(Abbreviation) abbreviations;
    VEC(Attribute) attributes;
    SourceRangeVec variables; // Without their sizes.

    // Of the current unit.
    const LineTable *table;
    uint64_t address_base;
    VEC(Entry) entries; // Its variables and members.
} Reader;

static int compare_codes(const void *left, const void *right) {
    const Abbreviation *a = left, *b = right;
    return a->table != b->table ? compare_u64(a->table, b->table) : compare_u64(a->code, b->code);
}

static int compare_abbreviations(const void *a, const void *b) {
    int order = compare_codes(a, b);
    return order ? order
                 : compare_u64(((const Abbreviation *)a)->first, ((const Abbreviation *)b)->first);
}

// All tables are read in one go, since many units may share one.
static void read_abbreviations(Reader *reader) {
    DwarfSection section = dwarf_section(reader->task, reader->dwarf->file, ".debug_abbrev");
    uint64_t table = 0;
    for (DwarfCursor cursor = dwarf_cursor(&section); dwarf_has_more(&cursor);) {
        Abbreviation found = {table, dwarf_uleb(&cursor), .first = reader->attributes.count};
        if (!found.code) {
            table = cursor.at;
            continue;
        }
        found.tag = dwarf_uleb(&cursor);
        dwarf_take(&cursor, 1); // Whether it has children.
        for (;; found.count++) {
            Attribute attribute = {dwarf_uleb(&cursor)};
            if (!(attribute.form = dwarf_uleb(&cursor)))
                break;
            if (attribute.form == DW_FORM_implicit_const)
                attribute.constant = (uint64_t)dwarf_sleb(&cursor);
            VEC_PUSH(reader->task, reader->attributes, attribute);
        }
        if (found.count <= MAX_ATTRIBUTES)
            VEC_PUSH(reader->task, reader->abbreviations, found);
    }
    VEC_SORT(reader->abbreviations, compare_abbreviations);
}

static int compare_table(const void *offset, const void *table) {
    return compare_u64(*(const uint64_t *)offset, (*(LineTable *const *)table)->offset);
}

static void read_attribute(Reader *reader, DwarfCursor *unit, const Attribute *attribute,
                           Entry *entry) {
    DwarfValue value = dwarf_value(reader->dwarf, unit, attribute->form);
    uint64_t number = value.number + attribute->constant;
    switch (attribute->name) {
    case DW_AT_stmt_list: {
        LineTable *const *table = VEC_FIND(reader->dwarf->tables, &number, compare_table);
        reader->table = table ? *table : NULL;
        break;
    }
    case DW_AT_addr_base:
        reader->address_base = number;
        break;
    case DW_AT_location:
        entry->location = value.block;
        break;
    case DW_AT_decl_file:
        entry->file = (uint32_t)number;
        entry->has_file = true;
        break;
    case DW_AT_decl_line:
        entry->line = (uint32_t)number;
        break;
    case DW_AT_specification:
        entry->specification = number;
        break;
    default:
        break;
    }
}

// The first operation is enough. On AMDGPU more follow, to name the address space.
static DwarfAddress address_of(const Reader *reader, DwarfCursor location) {
    uint64_t operation = dwarf_number(&location, 1);
    if (operation == DW_OP_addr)
        return dwarf_address(&location, location.address_size);
    if (operation != DW_OP_addrx)
        return (DwarfAddress){0};
    DwarfCursor slot = dwarf_cursor(&reader->addresses);
    dwarf_take(&slot, reader->address_base + dwarf_uleb(&location) * location.address_size);
    return dwarf_address(&slot, location.address_size);
}

static int compare_entries(const void *a, const void *b) {
    return compare_u64(((const Entry *)a)->offset, ((const Entry *)b)->offset);
}

// A definition leaves out what is the same in the declaration that it refers to.
static void add_variable(Reader *reader, const Entry *entry) {
    const Entry *declared =
        VEC_FIND(reader->entries, &(Entry){entry->specification}, compare_entries);
    SourceRange range = {address_of(reader, entry->location), .table = reader->table,
                         .file = declared && !entry->has_file ? declared->file : entry->file,
                         .line = declared && !entry->line ? declared->line : entry->line};
    if (range.start.section && range.line)
        VEC_PUSH(reader->task, reader->variables, range);
}

// Returns the offset of the unit's abbreviations.
static uint64_t read_unit_header(DwarfCursor *unit) {
    if (unit->version >= 5) {
        uint64_t kind = dwarf_number(unit, 1);
        unit->address_size = (unsigned)dwarf_number(unit, 1);
        if (kind != DW_UT_compile && kind != DW_UT_partial)
            dwarf_give_up(unit);
    }
    uint64_t table = dwarf_address(unit, unit->offset_size).offset;
    if (unit->version < 5)
        unit->address_size = (unsigned)dwarf_number(unit, 1);
    return table;
}

static void read_unit(Reader *reader, DwarfCursor *all) {
    uint64_t start = all->at;
    DwarfCursor unit = dwarf_take_unit(all);
    uint64_t table = read_unit_header(&unit);
    reader->table = NULL;
    reader->address_base = reader->entries.count = 0;
    while (dwarf_has_more(&unit)) {
        Entry entry = {unit.at - start};
        Abbreviation key = {table, dwarf_uleb(&unit)};
        if (!key.code) // It ends a list of children, and the nesting does not matter here.
            continue;
        const Abbreviation *found = VEC_FIND(reader->abbreviations, &key, compare_codes);
        if (!found)
            break;
        for (size_t i = 0; i < found->count; i++)
            read_attribute(reader, &unit, &reader->attributes.items[found->first + i], &entry);
        if (found->tag == DW_TAG_variable || found->tag == DW_TAG_member)
            VEC_PUSH(reader->task, reader->entries, entry);
    }
    VEC_EACH (entry, reader->entries)
        if (reader->table && dwarf_has_more(&entry->location))
            add_variable(reader, entry);
}

void dwarf_read_variables(Task *task, Dwarf *dwarf) {
    const InputFile *file = dwarf->file;
    Reader reader = {task, dwarf, dwarf_section(task, file, ".debug_addr")};
    read_abbreviations(&reader);
    DwarfSection section = dwarf_section(task, file, ".debug_info");
    for (DwarfCursor all = dwarf_cursor(&section); dwarf_has_more(&all);)
        read_unit(&reader, &all);
    source_ranges_sort(&reader.variables);

    for (uint32_t i = 1; i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        const Section *home = file_symbol_section(file, i);
        if (!home || ELF64_ST_TYPE(raw->st_info) != STT_OBJECT)
            continue;
        DwarfAddress start = {raw->st_value, home->index};
        const SourceRange *variable = source_ranges_find(&reader.variables, start);
        if (variable && variable->start.offset == start.offset)
            VEC_PUSH(task, dwarf->ranges,
                     (SourceRange){start, max_u64(raw->st_size, 1), variable->table, variable->file,
                                   variable->line});
    }
}
