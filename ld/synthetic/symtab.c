// Chooses the symbols of .symtab, and writes it and .strtab.
//
// ELF wants all locals before the globals. So the table has one part for the null and section
// symbols, then one for the locals of each symbol range, then one for the globals of each. .strtab
// has the same parts.
#include "synthetic/symtab.h"

#include "synthetic/copied_names.h"
#include "synthetic/emit_relocs.h"
#include "synthetic/entry.h"

enum { COST_PER_SYMBOL = 15, LOOK_AHEAD = 16 };

typedef struct {
    uint32_t index, name_size;
} Local;

// What one part lists.
typedef struct {
    const InputFile *file;
    Local *locals;
    size_t local_count;
    SymbolVec globals;
    size_t copy; // The part that lists the file's locals and copies its string table; 0 for none.
} Part;

// A symbol for an output section. It has a name only if it is the signature of a group.
typedef struct {
    const OutputSection *output;
    uint32_t name;
} SectionSymbol;

typedef struct {
    Link *link;
    Part *parts;
    uint64_t *firsts, *name_offsets; // By part.
    VEC(SectionSymbol) sections;
    Buffer first_names; // Those of part 0.
} Table;

static bool is_temporary(const char *name) {
    return name[0] == '.' && name[1] == 'L';
}

static bool keeps_local(const Config *config, const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    bool is_used = file->output_indices && file->output_indices[index];
    if (ELF64_ST_TYPE(raw->st_info) == STT_SECTION && !is_used)
        return false;
    const Section *section = file_symbol_section(file, index);
    if (section ? !section_keeps(section, raw->st_value) : raw->st_shndx != SHN_ABS)
        return false;
    if (is_used || config->discard == DISCARD_NONE)
        return true;
    if (config->discard == DISCARD_ALL || config->strip == STRIP_ALL)
        return false;
    // Assemblers keep a temporary label only to tell the pieces of a merged section apart.
    bool drops_temporary =
        config->discard == DISCARD_TEMPORARY || (section && section->flags & SHF_MERGE);
    return !(drops_temporary && is_temporary(file_symbol_name(file, index)));
}

static uint64_t choose_locals(Task *task, const Link *link, const FileRange *range, Part *part) {
    const InputFile *file = range->file;
    uint32_t end = (uint32_t)min_u64(range->end, file->first_global);
    if (range->first >= end)
        return 0;
    Local *chosen = arena_scratch(task, (end - range->first) * sizeof *chosen);
    uint64_t bytes = 0;
    size_t count = 0;
    for (uint32_t i = range->first; i < end; i++) {

        if (keeps_local(link->config, file, i)) {
            chosen[count] = (Local){i, (uint32_t)strlen(file_symbol_name(file, i)) + 1};
            bytes += chosen[count++].name_size;
        } else if (file->output_indices) {
            file->output_indices[i] = 0;
        }
    }
    part->locals = memcpy(RAW_ARRAY(task, Local, count), chosen, count * sizeof *chosen);
    part->local_count = count;
    return bytes;
}

// Under -r a version stays in the name, for the final link to read.
static Str listed_name(const Link *link, const Symbol *symbol) {
    if (link->config->relocatable && symbol->file->has_versioned_names)
        return str_of(file_symbol_name(symbol->file, symbol->index));
    return symbol_name(symbol);
}

static void choose_from_range(Task *task, void *arg, size_t item) {
    Table *table = arg;
    const Link *link = table->link;
    const FileRange *range = &link->symbol_ranges.items[item];
    const SymbolVec *symbols = &link->listed[item];
    size_t at[] = {1 + link->symbol_ranges.count + item, 1 + item};
    Part parts[] = {{range->file}, {range->file}}; // The globals, then the locals.
    uint64_t bytes[] = {0, 0};
    bool is_copied = copies_names(link, range);
    if (is_copied) {
        parts[0].copy = parts[1].copy = at[1];
        parts[1].local_count = range->file->listable_locals;
        bytes[1] = range->file->names_size;
    } else {
        bytes[1] = choose_locals(task, link, range, &parts[1]);
    }
    bool strips_locals =
        link->config->strip == STRIP_ALL && !config_keeps_relocations(link->config);
    VEC_RESERVE(task, parts[0].globals, symbols->count);
    for (size_t i = 0; i < symbols->count; i++) {
        prefetch_symbol(symbols, i);
        Symbol *symbol = symbols->items[i];
        bool is_local = entry_is_local(link, symbol);
        bool is_used = range->file->output_indices && range->file->output_indices[symbol->index] &&
                       symbol->kind != SYMBOL_DEFINED;
        if (!(entry_is_listed(link, symbol) || is_used) || (is_local && strips_locals)) {
            if (range->file->output_indices)
                range->file->output_indices[symbol->index] = 0;
            continue;
        }
        VEC_PUSH(task, parts[is_local].globals, symbol);
        bytes[is_local] += is_copied ? 0 : listed_name(link, symbol).size + 1;
    }
    for (size_t i = 0; i < COUNT(parts); i++) {
        table->parts[at[i]] = parts[i];
        table->firsts[at[i]] = parts[i].local_count + parts[i].globals.count;
        table->name_offsets[at[i]] = bytes[i];
    }
}

static void number_part(Task *task, void *arg, size_t item) {
    (void)task;
    const Table *table = arg;
    const Part *part = &table->parts[item];
    uint32_t next = (uint32_t)table->firsts[item];
    for (size_t i = 0; i < part->local_count; i++)
        part->file->output_indices[part->locals[i].index] = next++;
    VEC_EACH (symbol, part->globals)
        part->file->output_indices[(*symbol)->index] = next++;
}

static void write_copied(const Link *link, const Table *table, const Part *part, char *to,
                         bool only_index) {
    const InputFile *file = part->file;
    uint32_t names = (uint32_t)table->name_offsets[part->copy];
    if (part->local_count)
        to = write_copied_locals(file, names, only_index, to);
    VEC_EACH (symbol, part->globals) {
        uint32_t name = names + file->elf_symbols[(*symbol)->index].st_name;
        to = entry_put(to, entry_of_global(link, *symbol, name), only_index);
    }
}

// For .symtab and .symtab_shndx alike.
static void write_symbols(Task *task, const Link *link, const Synthetic *self, size_t item,
                          char *to) {
    (void)task;
    const Table *table = self->state;
    const Part *part = &table->parts[item];
    bool only_index = self->section.type == SHT_SYMTAB_SHNDX;
    if (part->copy) {
        write_copied(link, table, part, to, only_index);
        return;
    }
    if (item == 0) {
        to = entry_put(to, (SymbolEntry){0}, only_index);
        VEC_EACH (symbol, table->sections) {
            SymbolEntry entry = {
                {symbol->name, ELF64_ST_INFO(STB_LOCAL, symbol->name ? STT_NOTYPE : STT_SECTION)}};
            entry_place(&entry, &symbol->output->anchor, 0);
            to = entry_put(to, entry, only_index);
        }
    }
    uint32_t name = (uint32_t)table->name_offsets[item];
    for (size_t i = 0; i < part->local_count; i++) {
        to = entry_put(to, entry_of_local(part->file, part->locals[i].index, name), only_index);
        name += part->locals[i].name_size;
    }
    for (size_t i = 0; i < part->globals.count; i++) {
        prefetch_symbol(&part->globals, i);
        to = entry_put(to, entry_of_global(link, part->globals.items[i], name), only_index);
        name += (uint32_t)listed_name(link, part->globals.items[i]).size + 1;
    }
}

static void write_names(Task *task, const Link *link, const Synthetic *self, size_t item,
                        char *to) {
    (void)task;
    const Table *table = self->state;
    const Part *part = &table->parts[item];
    if (part->copy) {
        memcpy(to, part->file->names, part->file->names_size);
        return;
    }
    if (item == 0)
        memcpy(to, table->first_names.items, table->first_names.count);
    for (size_t i = 0; i < part->local_count; i++) {
        const Local *local = &part->locals[i];

        to = mempcpy(to, file_symbol_name(part->file, local->index), local->name_size);
    }
    for (size_t i = 0; i < part->globals.count; i++) {
        prefetch_symbol(&part->globals, i);
        if (i + LOOK_AHEAD / 2 < part->globals.count)
            prefetch_str(symbol_name(part->globals.items[i + LOOK_AHEAD / 2]));
        Str name = listed_name(link, part->globals.items[i]);
        to = mempcpy(to, name.data, name.size + 1);
    }
}

static void describe(Task *task, Synthetic *made, Table *table, size_t parts) {
    uint64_t *offsets = RAW_ARRAY(task, uint64_t, parts + 1);
    for (size_t i = 0; i <= parts; i++)
        offsets[i] = table->firsts[i] * made->section.entsize;
    synthetic_set_parts(made, write_symbols, table, offsets, parts);
}

static void add_section_symbol(Task *task, Table *table, OutputSection *output) {
    uint32_t name = 0;
    if (output->type == SHT_GROUP) {
        const Section *first = output_first_member(output);
        bool is_made = first && first->kind == SECTION_SYNTHETIC && !output->spec;
        const char *signature = is_made ? emit_missing_signature((const Synthetic *)first) : NULL;
        if (!signature)
            return;
        name = (uint32_t)table->first_names.count;
        buffer_add(task, &table->first_names, signature, strlen(signature) + 1);
    }
    VEC_PUSH(task, table->sections, (SectionSymbol){output, name});
    output->symbol_index = (uint32_t)table->sections.count;
}

void size_symbol_table(Task *task, Link *link) {
    Synthetics *made = &link->synthetic;
    size_t ranges = link->symbol_ranges.count, parts = 1 + 2 * ranges;
    Table *table = NEW(task, Table);
    *table = (Table){link, RAW_ARRAY(task, Part, parts), RAW_ARRAY(task, uint64_t, parts + 1),
                     RAW_ARRAY(task, uint64_t, parts + 1)};
    bool keeps_relocations = config_keeps_relocations(link->config);
    parallel_for(task, ranges, link->symbol_count * COST_PER_SYMBOL, choose_from_range, table);
    VEC_PUSH(task, table->first_names, '\0');
    VEC_EACH (output, link->layout.sections)
        if (keeps_relocations && !(*output)->info_section)
            add_section_symbol(task, table, *output);
    table->parts[0] = (Part){0};
    table->firsts[0] = 1 + table->sections.count;
    table->name_offsets[0] = table->first_names.count;
    sizes_to_offsets(table->firsts, parts, 0);
    if (sizes_to_offsets(table->name_offsets, parts, 0) > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE,
                  "the names of the symbols need more than 4 GiB; link with -x");
    if (keeps_relocations)
        parallel_for(task, parts, link->symbol_count * 5, number_part, table);

    describe(task, made->symtab, table, parts);
    made->symtab->info = (uint32_t)table->firsts[1 + ranges];
    if (made->symtab_shndx)
        describe(task, made->symtab_shndx, table, parts);
    synthetic_set_parts(made->strtab, write_names, table, table->name_offsets, parts);
}
