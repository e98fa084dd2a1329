// Finds the Symbol of every global name in the inputs, in parallel, before resolution starts.
// Nothing is decided here, so the order in which threads get to a name does not matter.
#include "symbols/intern.h"

enum { NAMES_PER_RANGE = 4096, NAMES_PER_BATCH = 256, LOOK_AHEAD = 10, COST_PER_NAME = 80 };

typedef struct {
    Link *link;
    FileRangeVec ranges;
} Interning;

// "f@@V" defines f. "f@V" is a name of its own, which no reference to f finds.
static Str without_default_version(Task *task, InputFile *file, Str name) {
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

static void intern_globals(Task *task, SymbolTable *table, const FileRange *range) {
    InputFile *file = range->file;
    // Names are in no order. If the range has most of them, one search of their table for a version
    // also brings them into the cache, which is quicker than a miss for each.
    bool may_have_versions = range->end - range->first <= file->symbol_count / 2 ||
                             memchr(file->names, '@', file->names_size);
    for (uint32_t first = range->first; first < range->end; first += NAMES_PER_BATCH) {
        size_t count = min_u64(range->end - first, NAMES_PER_BATCH);
        Str names[NAMES_PER_BATCH];
        for (uint32_t i = 0; i < count; i++) {
            if (i + LOOK_AHEAD < count)
                prefetch_str((Str){file_symbol_name(file, first + i + LOOK_AHEAD), 2 * CACHE_LINE});
            names[i] = str_of(file_symbol_name(file, first + i));
            if (may_have_versions)
                names[i] = without_default_version(task, file, names[i]);
            if (file->elf_symbols[first + i].st_shndx == SHN_UNDEF &&
                str_starts_with(names[i], STR("__amdgpu_")))
                __atomic_store_n(&file->has_amdgpu_references, true, __ATOMIC_RELAXED);
        }
        symbol_table_intern_all(task, table, names, count,
                                &file->globals[first - file->first_global]);
    }
    if (file->has_lds)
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
    intern_globals(task, &interning->link->symbols, &interning->ranges.items[item]);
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
    parallel_for(task, interning.ranges.count, names * COST_PER_NAME, intern_range, &interning);
    parallel_for(task, link->inputs.count, indexed * COST_PER_NAME + groups * 10, finish_input,
                 link);
}

void intern_file(Task *task, Link *link, InputFile *file) {
    symbol_table_reserve(task, &link->symbols, most_names(file));
    FileRange globals = {file, file->first_global, file->symbol_count};
    intern_globals(task, &link->symbols, &globals);
    if (file->group_count)
        find_group_keys(task, &link->symbols, file);
}
