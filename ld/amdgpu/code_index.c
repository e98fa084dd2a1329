// Indexes one object's code for the call graph: functions from its symbols, and frames from its
// .stack_sizes. Objects are indexed in parallel.
#include "amdgpu/code_index.h"

#include "amdgpu/code_object.h"

static bool is_local(const ElfSymbol *raw) {
    return ELF64_ST_BIND(raw->st_info) == STB_LOCAL;
}

static bool is_typed(const ElfSymbol *raw) {
    return ELF64_ST_TYPE(raw->st_info) == STT_FUNC;
}

// Null unless the symbol starts a function.
static const Section *section_of_function(const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    if (is_typed(raw))
        return file_symbol_section(file, index);
    if (is_local(raw) || ELF64_ST_TYPE(raw->st_info) != STT_NOTYPE)
        return NULL;
    const Section *section = file_symbol_section(file, index);
    return section_is_code(section) ? section : NULL;
}

// Of several names the best is a typed one, then a global that won, then the first.
static unsigned name_rank(const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    bool has_won =
        index < file->first_global ? !is_local(raw) : file_own_global(file, index) != NULL;
    return 2U * is_typed(raw) + has_won;
}

static int compare_starts(const void *left, const void *right) {
    const FunctionStart *a = left, *b = right;
    return a->offset != b->offset ? compare_u64(a->offset, b->offset)
                                  : compare_u64(a->symbol, b->symbol);
}

// Sorts one section's starts and moves them down to `to`, with aliases joined. Returns the count.
static uint32_t join_aliases(const InputFile *file, FunctionStart *starts, uint32_t count,
                             FunctionStart *to) {
    if (count > 1)
        vec_sort(starts, count, sizeof *starts, compare_starts);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        FunctionStart *last = kept ? &to[kept - 1] : NULL;
        if (!last || last->offset != starts[i].offset) {
            to[kept++] = starts[i];
            continue;
        }
        last->has_aliases = true;
        last->size = max_u64(last->size, starts[i].size);
        if (name_rank(file, starts[i].symbol) > name_rank(file, last->symbol)) {
            last->name = starts[i].name;
            last->symbol = starts[i].symbol;
        }
    }
    return kept;
}

static void note_lds_table(const InputFile *file, uint32_t symbol, CodeIndex *index) {
    static const char *const names[] = {"llvm.amdgcn.lds.offset.table",
                                        "llvm.amdgcn.dynlds.offset.table"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (text_after(file_symbol_name(file, symbol), names[i]))
            index->lds_tables[i] = &file->elf_symbols[symbol];
}

bool code_index_is_lds_table(const CodeIndex *index, CodePlace place) {
    const InputFile *file = place.section->file;
    for (size_t i = 0; i < COUNT(index->lds_tables); i++) {
        const ElfSymbol *table = index->lds_tables[i];
        if (table && place.offset - table->st_value < table->st_size &&
            file_symbol_section(file, (uint32_t)(table - file->elf_symbols)) == place.section)
            return true;
    }
    return false;
}

// A counting sort by section.
CodeIndex code_index_make(Task *task, const InputFile *file) {
    CodeIndex index = {0};
    uint32_t *first = index.first_start = NEW_ARRAY(task, uint32_t, file->section_count + 1);
    uint32_t *found = arena_scratch(task, file->symbol_count * sizeof *found);
    uint32_t count = 0, unit_count = 0;
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        const Section *section = section_of_function(file, i);
        unit_count += ELF64_ST_TYPE(file->elf_symbols[i].st_info) == STT_FILE;
        if (file->elf_symbols[i].st_info == ELF64_ST_INFO(STB_LOCAL, STT_OBJECT))
            note_lds_table(file, i, &index);
        if (section && section_has_address(section)) {
            first[section - file->sections]++;
            found[count++] = i;
        }
    }
    index.is_joined = unit_count > 1;
    index.starts = RAW_ARRAY(task, FunctionStart, count);
    for (uint32_t i = 1; i <= file->section_count; i++)
        first[i] += first[i - 1];
    while (count--) {
        const ElfSymbol *raw = &file->elf_symbols[found[count]];
        index.starts[--first[file_symbol_section(file, found[count]) - file->sections]] =
            (FunctionStart){raw->st_value, raw->st_size,
                            .name = file_symbol_name(file, found[count]), .symbol = found[count]};
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < file->section_count; i++) {
        uint32_t from = first[i];
        first[i] = kept;
        kept += join_aliases(file, index.starts + from, first[i + 1] - from, index.starts + kept);
    }
    first[file->section_count] = kept;
    return index;
}

FunctionStart *code_index_find(const CodeIndex *index, CodePlace place, uint64_t *end) {
    const uint32_t *first = &index->first_start[section_position(place.section)];
    uint32_t low = first[0], high = first[1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->starts[middle].offset <= place.offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t limit = place.section->size;
    *end = low < first[1] ? min_u64(index->starts[low].offset, limit) : limit;
    FunctionStart *start = low > first[0] ? &index->starts[low - 1] : NULL;
    if (!start || !start->size)
        return start;
    if (place.offset - start->offset >= start->size)
        return NULL;
    *end = range_fits(start->offset, start->size, limit) ? start->offset + start->size : limit;
    return start;
}

// An entry of .stack_sizes is a function's address in 8 bytes, then its frame as a ULEB128. Returns
// where the next entry starts. A damaged one says nothing, which leaves its function unproved.
static size_t read_frame(CodeIndex *index, Str table, size_t at, CodePlace place, bool is_linked) {
    uint64_t frame = 0, end;
    at += sizeof(uint64_t);
    for (unsigned shift = 0; at < table.size && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)table.data[at++];
        frame |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        FunctionStart *start = place.section ? code_index_find(index, place, &end) : NULL;
        // In a linked file, functions with different frames may have been folded into one.
        if (start && start->offset == place.offset && !start->frame &&
            !(is_linked && start->has_aliases))
            start->frame = (uint32_t)min_u64(frame, UINT32_MAX - 1) + 1;
        return at;
    }
    return table.size;
}

void code_index_read_frames(Task *task, const Link *link, CodeIndex *index,
                            const Section *section) {
    const InputFile *file = section->file;
    const CodeObject *finished = link->gpu->finished;
    if (section->flags & SHF_COMPRESSED)
        return;
    Str table = section_bytes(task, section);
    for (size_t at = 0; finished && at + sizeof(uint64_t) < table.size;)
        at = read_frame(index, table, at, code_object_place(finished, load64(table.data + at)),
                        true);
    for (size_t i = 0; i < section->reloc_count; i++) {
        // The entry is about this object's own code, even if the name went to another definition.
        Reloc reloc = section_reloc(task, section, i);
        CodePlace place = {file_symbol_section(file, reloc.symbol),
                           file->elf_symbols[reloc.symbol].st_value + (uint64_t)reloc.addend};
        if (reloc.row->type == R_AMDGPU_ABS64)
            read_frame(index, table, reloc.offset, place, false);
    }
}
