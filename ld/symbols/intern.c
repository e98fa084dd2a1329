// Finds the Symbol of every global name in the inputs, in parallel, before resolution starts.
// Nothing is decided here, so the order in which threads get to a name does not matter.
#include "symbols/intern.h"

enum { NAMES_PER_RANGE = 4096, NAMES_PER_BATCH = 512, LOOK_AHEAD = 10, COST_PER_NAME = 80 };

typedef struct {
    Link *link;
    FileRangeVec ranges;
    bool defined; // Which names this loop takes.
} Interning;

// "f@@V" defines f. "f@V" is a name of its own, which no reference to f finds.
static Str global_name(Task *task, InputFile *file, uint32_t index) {
    Str name = str_of(file_symbol_name(file, index));
    const char *at = memchr(name.data, '@', name.size);
    if (!at)
        return name;
    __atomic_store_n(&file->has_versioned_names, true, __ATOMIC_RELAXED);
    Str bare = {name.data, (size_t)(at - name.data)};
    return at[1] == '@' ? (Str){arena_copy(task, bare), bare.size} : name;
}

// The compiler can give one name to the static LDS variables of different units.
static void detach_private_lds(Task *task, const FileRange *range) {
    InputFile *file = range->file;
    for (uint32_t i = range->first; i < range->end; i++)
        if (file->elf_symbols[i].st_shndx == SHN_AMDGPU_LDS &&
            text_after(file_symbol_name(file, i), "__amdgpu_lds."))
            file->globals[i - file->first_global] =
                symbol_new(task, str_of(file_symbol_name(file, i)));
}

static void intern_globals(Task *task, SymbolTable *table, const FileRange *range, bool defined) {
    InputFile *file = range->file;
    if (range->first == range->end)
        return;
    warm_range(&file->elf_symbols[range->first], (range->end - range->first) * sizeof(ElfSymbol));
    // Names are in no order. If the range has many of them, a stream is quicker than a miss for
    // each.
    if (range->end - range->first > file->symbol_count / 2)
        warm_range(file->names, file->names_size);
    for (uint32_t next = range->first; next < range->end;) {
        uint32_t indices[NAMES_PER_BATCH];
        size_t count = 0;
        for (; next < range->end && count < NAMES_PER_BATCH; next++) {
            indices[count] = next;
            count += (file->elf_symbols[next].st_shndx != SHN_UNDEF) == defined;
        }
        Str names[NAMES_PER_BATCH];
        for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
            if (i < count)
                prefetch_str((Str){file_symbol_name(file, indices[i]), 2 * CACHE_LINE});
            if (i >= LOOK_AHEAD)
                names[i - LOOK_AHEAD] = global_name(task, file, indices[i - LOOK_AHEAD]);
        }
        Symbol *symbols[NAMES_PER_BATCH];
        symbol_table_intern_all(task, table, names, count, symbols);
        for (size_t i = 0; i < count; i++) {
            file->globals[indices[i] - file->first_global] = symbols[i];
            if (!defined && str_starts_with(names[i], STR("__amdgpu_")))
                __atomic_store_n(&file->has_amdgpu_references, true, __ATOMIC_RELAXED);
        }
    }
    if (defined && file->has_lds)
        detach_private_lds(task, range);
}

// A signature is nearly always a global of the file, and so has its Symbol already.
static void find_group_keys(Task *task, SymbolTable *table, InputFile *file) {
    for (Group *group = file->groups; group < file->groups + file->group_count; group++) {
        if (group->signature >= file->first_global) {
            group->key = file_global(file, group->signature);
            continue;
        }
        Referent local = referent_of(file, group->signature);
        Str name =
            str_of(local.is_section && local.section ? local.section->name
                                                     : file_symbol_name(file, group->signature));
        symbol_table_intern_all(task, table, &name, 1, &group->key);
    }
}

static size_t most_names(const InputFile *file) {
    return (size_t)file->symbol_count - file->first_global + file->group_count;
}

static void intern_range(Task *task, void *arg, size_t item) {
    Interning *interning = arg;
    intern_globals(task, &interning->link->symbols, &interning->ranges.items[item],
                   interning->defined);
}

static void finish_input(Task *task, void *arg, size_t item) {
    Link *link = arg;
    const Input *input = &link->inputs.items[item];
    if (input->indexed_count)
        symbol_table_intern_all(task, &link->symbols, input->indexed_names, input->indexed_count,
                                input->indexed_symbols);
    else if (input->file->group_count)
        find_group_keys(task, &link->symbols, input->file);
}

void intern_inputs(Task *task, Link *link) {
    Interning interning = {link};
    size_t names = 0, indexed = 0, groups = 0;
    VEC_EACH (input, link->inputs) {
        InputFile *file = input->file;
        ranges_add(task, &interning.ranges, file, file->first_global, file->symbol_count,
                   NAMES_PER_RANGE);
        names += most_names(file);
        indexed += input->indexed_count;
        groups += file->group_count;
    }
    // Members that are parsed later bring more names than the index has.
    symbol_table_reserve(task, &link->symbols, names + 2 * indexed);
    // Definitions go first, so that each file's Symbols lie together for all the walks to come.
    for (int round = 0; round < 2; round++) {
        interning.defined = round == 0;
        parallel_for(task, interning.ranges.count, names * COST_PER_NAME / 2, intern_range,
                     &interning);
    }
    parallel_for(task, link->inputs.count, indexed * COST_PER_NAME + groups * 10, finish_input,
                 link);
}

void intern_file(Task *task, Link *link, InputFile *file) {
    symbol_table_reserve(task, &link->symbols, most_names(file));
    FileRange globals = {file, file->first_global, file->symbol_count};
    intern_globals(task, &link->symbols, &globals, true);
    intern_globals(task, &link->symbols, &globals, false);
    if (file->group_count)
        find_group_keys(task, &link->symbols, file);
}
