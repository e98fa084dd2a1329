// Keeps .amdgpu.info true when -r joins objects.
//
// Within one object, a scope describes that object's own definition of its symbol. Once objects are
// joined the symbol means the winner, so the scope of a loser must go, or name its code some other
// way: an alias may still lead there.
#include "amdgpu/info.h"

typedef struct {
    InfoReader reader;
    uint32_t *anchors; // By section header: a symbol that will still be defined there, or 0.
    Buffer bytes, relocs;
} Rewrite;

static bool is_still_defined(const InputFile *file, uint32_t index) {
    const Symbol *global = referent_of(file, index).global;
    return !global || (global->file == file && file->elf_symbols[global->index].st_name ==
                                                   file->elf_symbols[index].st_name);
}

static void *with_room(Task *task, const void *items, size_t count, size_t more, size_t size) {
    return memcpy(arena_array(task, count + more, size, sizeof(void *)), items, count * size);
}

// Under --wrap=f, a relocation that names the file's own `f` means __wrap_f, so none could say that
// a record is about f. The file gets a second entry for each such symbol, which is not redirected.
static void add_unwrapped_symbols(Task *task, InputFile *file) {
    IndexVec wrapped = {0};
    for (uint32_t i = file->first_global; file->targets != file->globals && i < file->symbol_count;
         i++)
        if (file_own_global(file, i) && file_symbol_section(file, i) && !is_still_defined(file, i))
            VEC_PUSH(task, wrapped, i);
    if (!wrapped.count)
        return;
    size_t count = file->symbol_count, globals = count - file->first_global;
    ElfSymbol *symbols = with_room(task, file->elf_symbols, count, wrapped.count, sizeof *symbols);
    uint32_t *indices = file->extended_indices ? with_room(task, file->extended_indices, count,
                                                           wrapped.count, sizeof *indices)
                                               : NULL;
    file->globals = with_room(task, file->globals, globals, wrapped.count, sizeof(Symbol *));
    file->targets = with_room(task, file->targets, globals, wrapped.count, sizeof(Symbol *));
    VEC_EACH (index, wrapped) {
        symbols[count] = symbols[*index];
        if (indices)
            indices[count] = indices[*index];
        file->globals[globals] = file->targets[globals] = file_global(file, *index);
        count++;
        globals++;
    }
    file->elf_symbols = symbols;
    file->extended_indices = (const char *)indices;
    file->symbol_count = (uint32_t)count;
}

static uint32_t anchor_in(Task *task, Rewrite *rewrite, const Section *section) {
    const InputFile *file = section->file;
    if (!rewrite->anchors) {
        rewrite->anchors = NEW_ARRAY(task, uint32_t, file->header_count);
        for (uint32_t i = 1; i < file->symbol_count;
             i++) { // Globals come last, so one is preferred.
            const Section *home = file_symbol_section(file, i);
            if (home && is_still_defined(file, i))
                rewrite->anchors[home->index] = i;
        }
    }
    return rewrite->anchors[section->index];
}

// `start` is where the record begins in the new bytes.
static void add_reloc(Task *task, Rewrite *rewrite, size_t start, Reloc reloc) {
    bool has_addends = rewrite->reader.sections.records->has_addends;
    ElfReloc raw = {start + reloc.offset, reloc.row->type, reloc.symbol, reloc.addend};
    buffer_add(task, &rewrite->relocs, &raw, has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel));
}

static void add_scope(Task *task, Rewrite *rewrite, Reloc function) {
    char record[INFO_HEADER_SIZE + sizeof(uint64_t)] = {INFO_FUNCTION, sizeof(uint64_t)};
    if (!rewrite->reader.sections.records->has_addends)
        store64(record + INFO_HEADER_SIZE, (uint64_t)function.addend);
    function.offset = INFO_HEADER_SIZE;
    add_reloc(task, rewrite, rewrite->bytes.count, function);
    buffer_add(task, &rewrite->bytes, record, sizeof record);
}

static void copy_record(Task *task, Rewrite *rewrite, const InfoRecord *record) {
    const Section *records = rewrite->reader.sections.records;
    for (size_t i = 0; i < record->size; i++) {
        uint32_t index = rewrite->reader.reloc_at[record->offset + i];
        if (index) {
            Reloc reloc = section_reloc(task, records, index - 1);
            reloc.offset = i;
            add_reloc(task, rewrite, rewrite->bytes.count, reloc);
        }
    }
    buffer_add(task, &rewrite->bytes, section_bytes(task, records).data + record->offset,
               record->size);
}

// How the output names what a scope is about. A symbol of 0 means that it is gone.
typedef struct {
    Reloc body;    // This object's code.
    Reloc address; // Whichever definition won.
} Names;

static Names names_of(Task *task, Rewrite *rewrite, Reloc function) {
    const InputFile *file = rewrite->reader.sections.records->file;
    const Section *own = file_symbol_section(file, function.symbol);
    const Section *winner = referent_of(file, function.symbol).section;
    Names names = {function, function};
    if (winner && !section_has_address(winner))
        names.address.symbol = 0;
    if (!own || !section_has_address(own)) {
        names.body.symbol = 0;
    } else if (!is_still_defined(file, function.symbol)) {
        names.body.symbol = anchor_in(task, rewrite, own);
        names.body.addend =
            (int64_t)((uint64_t)function.addend + file->elf_symbols[function.symbol].st_value -
                      file->elf_symbols[names.body.symbol].st_value);
    }
    return names;
}

static void prune_section(Task *task, void *arg, size_t item) {
    InfoSections sections = ((const Gpu *)arg)->infos.items[item];
    if (!section_is_live(sections.records))
        return;
    Rewrite rewrite = {info_start(task, sections)};
    Names names = {0};
    uint32_t open_symbol = 0; // Of the scope that the new bytes are in.
    for (InfoRecord record; info_next(task, &rewrite.reader, &record);) {
        if (record.kind == INFO_FUNCTION) {
            names = names_of(task, &rewrite, record.reference);
            open_symbol = 0;
            continue;
        }
        Reloc scope = record.kind == INFO_TYPE ? names.address : names.body;
        if (rewrite.reader.in_scope && !scope.symbol)
            continue;
        if (scope.symbol != open_symbol)
            add_scope(task, &rewrite, scope);
        open_symbol = scope.symbol;
        copy_record(task, &rewrite, &record);
    }
    Section *records = sections.records;
    section_set_bytes(records, buffer_str(&rewrite.bytes).data, rewrite.bytes.count);
    records->relocs = rewrite.relocs.items;
    records->reloc_count =
        (uint32_t)(rewrite.relocs.count /
                   (records->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)));
}

static void rebase_section(Task *task, void *arg, size_t item) {
    InfoSections sections = ((const Gpu *)arg)->infos.items[item];
    if (!section_is_live(sections.records) || !sections.strings || !sections.strings->offset)
        return;
    char *bytes = section_edit(task, sections.records);
    InfoReader reader = info_start(task, sections);
    for (InfoRecord record; info_next(task, &reader, &record);)
        if (record.type.data)
            store32(bytes + record.offset + INFO_HEADER_SIZE,
                    record.number + (uint32_t)sections.strings->offset);
}

static void for_each_info(Task *task, Gpu *gpu, ItemFn *fn) {
    uint64_t size = 0;
    VEC_EACH (info, gpu->infos)
        size += info->records->size;
    parallel_for(task, gpu->infos.count, 5 * size, fn, gpu);
}

void prune_info(Task *task, Link *link) {
    VEC_EACH (info, link->gpu->infos)
        if (info == link->gpu->infos.items || info[-1].records->file != info->records->file)
            add_unwrapped_symbols(task, info->records->file);
    for_each_info(task, link->gpu, prune_section);
}

void rebase_info(Task *task, Link *link) {
    for_each_info(task, link->gpu, rebase_section);
}
