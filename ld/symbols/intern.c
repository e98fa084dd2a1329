// Nothing is decided here, so the order in which threads get to a name does not matter.
#include "symbols/intern.h"

enum { NAMES_PER_RUN = 4096, NAMES_PER_BATCH = 256, COST_PER_NAME = 80 };

typedef struct {
    Link *link;
    RunVec runs;
} Interning;

// "f@@V" defines f. "f@V" is a name of its own, which no reference to f finds.
static Str global_name(Task *task, InputFile *file, uint32_t index) {
    const char *name = file_symbol_name(file, index);
    const char *end = strchrnul(name, '@');
    Str bare = {name, (size_t)(end - name)};
    if (!*end)
        return bare;
    __atomic_store_n(&file->has_versioned_names, true, __ATOMIC_RELAXED);
    return end[1] == '@' ? (Str){arena_copy(task, bare), bare.size} : str_of(name);
}

// The compiler can give one name to the static LDS variables of different units.
static void detach_private_lds(Task *task, const Run *run) {
    InputFile *file = run->file;
    for (uint32_t i = run->first; i < run->end; i++)
        if (file->elf_symbols[i].st_shndx == SHN_AMDGPU_LDS &&
            text_after(file_symbol_name(file, i), "__amdgpu_lds."))
            file->globals[i - file->first_global] =
                symbol_new(task, str_of(file_symbol_name(file, i)));
}

static void intern_globals(Task *task, SymbolTable *table, const Run *run) {
    InputFile *file = run->file;
    for (uint32_t first = run->first; first < run->end; first += NAMES_PER_BATCH) {
        Str names[NAMES_PER_BATCH];
        uint32_t count = (uint32_t)min_u64(NAMES_PER_BATCH, run->end - first);
        for (uint32_t i = 0; i < count; i++)
            __builtin_prefetch(file_symbol_name(file, first + i));
        for (uint32_t i = 0; i < count; i++)
            names[i] = global_name(task, file, first + i);
        symbol_table_intern_all(task, table, names, count,
                                file->globals + (first - file->first_global));
    }
    if (file->has_lds)
        detach_private_lds(task, run);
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

static void intern_run(Task *task, void *arg, size_t item) {
    Interning *interning = arg;
    intern_globals(task, &interning->link->symbols, &interning->runs.items[item]);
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
        runs_add(task, &interning.runs, file, file->first_global, file->symbol_count,
                 NAMES_PER_RUN);
        names += most_names(file);
        indexed += input->indexed_count;
        groups += file->group_count;
    }
    // Members that are parsed later bring more names than the index has.
    symbol_table_reserve(task, &link->symbols, names + 2 * indexed);
    parallel_for(task, interning.runs.count, names * COST_PER_NAME, intern_run, &interning);
    parallel_for(task, link->inputs.count, indexed * COST_PER_NAME + groups * 10, finish_input,
                 link);
}

void intern_file(Task *task, Link *link, InputFile *file) {
    symbol_table_reserve(task, &link->symbols, most_names(file));
    intern_globals(task, &link->symbols, &(Run){file, file->first_global, file->symbol_count});
    if (file->group_count)
        find_group_keys(task, &link->symbols, file);
}
