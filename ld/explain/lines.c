// Turns .debug_line into ranges of code, each with its source file and line.
//
// A line table is a list of files, and then a program for a small machine whose registers are an
// address, a file and a line. Each row that the program emits holds up to the address of the next.
#include "explain/dwarf.h"

enum {
    DW_LNS_extended,
    DW_LNS_copy,
    DW_LNS_advance_pc,
    DW_LNS_advance_line,
    DW_LNS_set_file,
    DW_LNS_const_add_pc = 8,
    DW_LNS_fixed_advance_pc,
};
enum { DW_LNE_end_sequence = 1, DW_LNE_set_address };
enum { DW_LNCT_path = 1, DW_LNCT_directory_index };

// Compilers describe a file with five fields at the most.
enum { MAX_ENTRY_FIELDS = 16, LAST_OPCODE = 255 };

typedef struct {
    Task *task;
    Dwarf *dwarf;
    LineTable *table;
    VEC(Str) folders;
    uint64_t instruction_size, line_range, opcode_base;
    int line_base;
    DwarfCursor operand_counts; // Of the standard opcodes, from 1 on.

    SourceRange registers;
    SourceRange last_row; // Without a section at the start of a sequence.
} Reader;

// Folder 0 is where the compiler ran. It is left out, so that a file is named as it was there.
static void add_file(Reader *reader, Str name, uint64_t folder) {
    bool has_folder = folder && folder < reader->folders.count;
    VEC_PUSH(reader->task, reader->table->files,
             (SourceFile){has_folder ? reader->folders.items[folder] : STR(""), name});
}

// Before version 5 both lists end with an empty name, and count from 1.
static void read_old_lists(Reader *reader, DwarfCursor *header) {
    VEC_PUSH(reader->task, reader->folders, STR(""));
    for (Str name; (name = dwarf_string(header)).size;)
        VEC_PUSH(reader->task, reader->folders, name);
    add_file(reader, STR(""), 0);
    for (Str name; (name = dwarf_string(header)).size;) {
        add_file(reader, name, dwarf_uleb(header));
        dwarf_uleb(header); // The time
        dwarf_uleb(header); // and the size.
    }
}

// In version 5 a list starts with the meaning and the form of each field of its entries.
static void read_list(Reader *reader, DwarfCursor *header, bool of_files) {
    struct {
        uint64_t meaning, form;
    } fields[MAX_ENTRY_FIELDS];
    uint64_t field_count = dwarf_number(header, 1);
    if (field_count > MAX_ENTRY_FIELDS) {
        dwarf_give_up(header);
        return;
    }
    for (size_t i = 0; i < field_count; i++) {
        fields[i].meaning = dwarf_uleb(header);
        fields[i].form = dwarf_uleb(header);
    }
    for (uint64_t left = dwarf_uleb(header); left && !header->is_damaged; left--) {
        uint64_t start = header->at, folder = 0;
        Str name = STR("");
        for (size_t i = 0; i < field_count; i++) {
            DwarfValue value = dwarf_value(reader->dwarf, header, fields[i].form);
            if (fields[i].meaning == DW_LNCT_path)
                name = value.text;
            else if (fields[i].meaning == DW_LNCT_directory_index)
                folder = value.number;
        }
        if (header->at == start)
            dwarf_give_up(header);
        else if (of_files)
            add_file(reader, name, folder);
        else
            VEC_PUSH(reader->task, reader->folders, name);
    }
}

static bool read_header(Reader *reader, DwarfCursor *unit) {
    if (unit->version >= 5)
        dwarf_take(unit, 2); // The sizes of an address and of a segment selector.
    DwarfCursor header = dwarf_take(unit, dwarf_number(unit, unit->offset_size));
    reader->instruction_size = dwarf_number(&header, 1);
    dwarf_take(&header, unit->version >= 4 ? 2 : 1); // Operations per instruction, and is_stmt.
    reader->line_base = (int)(dwarf_number(&header, 1) ^ 0x80) - 0x80;
    reader->line_range = dwarf_number(&header, 1);
    reader->opcode_base = dwarf_number(&header, 1);
    reader->operand_counts = dwarf_take(&header, reader->opcode_base - 1);
    if (unit->version >= 5) {
        read_list(reader, &header, false);
        read_list(reader, &header, true);
    } else {
        read_old_lists(reader, &header);
    }
    return !header.is_damaged && reader->line_range;
}

static void emit_row(Reader *reader) {
    SourceRange range = reader->last_row;
    DwarfAddress now = reader->registers.start;
    if (now.section && now.section == range.start.section && now.offset > range.start.offset) {
        range.size = now.offset - range.start.offset;
        VEC_PUSH(reader->task, reader->dwarf->ranges, range);
    }
    reader->last_row = reader->registers;
}

static void start_sequence(Reader *reader) {
    reader->last_row = reader->registers =
        (SourceRange){.table = reader->table, .file = 1, .line = 1};
}

static void advance(Reader *reader, uint64_t instructions) {
    reader->registers.start.offset += instructions * reader->instruction_size;
}

static void run_extended(Reader *reader, DwarfCursor *program) {
    DwarfCursor operands = dwarf_take(program, dwarf_uleb(program));
    uint64_t opcode = dwarf_number(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        reader->registers.start = dwarf_address(&operands, operands.end - operands.at);
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(reader);
        start_sequence(reader);
    }
}

static void skip_operands(const Reader *reader, DwarfCursor *program, uint64_t opcode) {
    DwarfCursor counts = reader->operand_counts;
    dwarf_take(&counts, opcode - 1);
    for (uint64_t left = dwarf_number(&counts, 1); left && dwarf_has_more(program); left--)
        dwarf_uleb(program);
}

static void run_opcode(Reader *reader, DwarfCursor *program) {
    SourceRange *registers = &reader->registers;
    uint64_t opcode = dwarf_number(program, 1);
    if (opcode >= reader->opcode_base) { // A special opcode: one byte moves both, and emits a row.
        opcode -= reader->opcode_base;
        advance(reader, opcode / reader->line_range);
        registers->line += (uint32_t)(reader->line_base + (int)(opcode % reader->line_range));
        emit_row(reader);
        return;
    }
    switch (opcode) {
    case DW_LNS_extended:
        run_extended(reader, program);
        break;
    case DW_LNS_copy:
        emit_row(reader);
        break;
    case DW_LNS_advance_pc:
        advance(reader, dwarf_uleb(program));
        break;
    case DW_LNS_advance_line:
        registers->line += (uint32_t)dwarf_sleb(program);
        break;
    case DW_LNS_set_file:
        registers->file = (uint32_t)dwarf_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        advance(reader, (LAST_OPCODE - reader->opcode_base) / reader->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        registers->start.offset += dwarf_number(program, 2);
        break;
    default:
        skip_operands(reader, program, opcode);
    }
}

void dwarf_read_lines(Task *task, Dwarf *dwarf) {
    DwarfSection section = dwarf_section(task, dwarf->file, ".debug_line");
    for (DwarfCursor all = dwarf_cursor(&section); dwarf_has_more(&all);) {
        Reader reader = {task, dwarf, NEW(task, LineTable)};
        reader.table->offset = all.at;
        DwarfCursor unit = dwarf_take_unit(&all);
        if (!read_header(&reader, &unit))
            continue;
        VEC_PUSH(task, dwarf->tables, reader.table);
        start_sequence(&reader);
        while (dwarf_has_more(&unit))
            run_opcode(&reader, &unit);
    }
}
