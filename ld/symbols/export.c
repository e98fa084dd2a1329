// Decides which symbols go into .dynsym, and which of those the loader may replace. The same walk
// collects, for each range of symbols, the globals that later passes visit.
#include "symbols/export.h"

#include "input/index.h"

enum { LOOK_AHEAD = 24 };

static bool binds_symbolically(const Config *config, const Symbol *symbol) {
    bool is_function = symbol->type == STT_FUNC, is_strong = symbol->binding != STB_WEAK;
    const bool covered[] = {[SYMBOLIC_NONE] = false,
                            [SYMBOLIC_NON_WEAK_FUNCTIONS] = is_function && is_strong,
                            [SYMBOLIC_FUNCTIONS] = is_function,
                            [SYMBOLIC_NON_WEAK] = is_strong,
                            [SYMBOLIC_ALL] = true};
    return (covered[config->symbolic] || config->dynamic_lists.count) &&
           !symbol_has(symbol, SYMBOL_LISTED);
}

static unsigned flags_of_definition(const Config *config, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_LDS ||
        !(config->shared || config->export_dynamic || symbol_has(symbol, SYMBOL_WANTS_EXPORT)))
        return 0;
    // ROCr cannot look up a constant, and looks for an untyped name on the host, so references
    // to these are bound here.
    bool loader_finds_it = symbol->kind == SYMBOL_DEFINED && symbol->type != STT_NOTYPE;
    bool is_preemptible = config->shared && symbol_visibility(symbol) == STV_DEFAULT &&
                          loader_finds_it && !binds_symbolically(config, symbol);
    return SYMBOL_EXPORTED | (is_preemptible ? SYMBOL_PREEMPTIBLE : 0);
}

static unsigned flags_of_reference(const Link *link, const Symbol *symbol) {
    const Config *config = link->config;
    bool is_left_to_loader = config->dynamic_undefined_weak == CHOICE_DEFAULT
                                 ? config->shared || link->shared_objects.count
                                 : config->dynamic_undefined_weak == CHOICE_YES;
    if (symbol->binding != STB_WEAK)
        is_left_to_loader = config->shared || link->shared_objects.count;
    if (symbol_visibility(symbol) != STV_DEFAULT ||
        !(symbol->kind == SYMBOL_SHARED || is_left_to_loader))
        return 0;
    return SYMBOL_EXPORTED | SYMBOL_PREEMPTIBLE;
}

void export_symbol(const Link *link, Symbol *symbol) {
    unsigned flags = 0;
    if (link->is_dynamic && !symbol_becomes_local(symbol))
        flags = symbol_is_defined(symbol) ? flags_of_definition(link->config, symbol)
                                          : flags_of_reference(link, symbol);
    symbol_change_flags(symbol, flags, SYMBOL_EXPORTED | SYMBOL_PREEMPTIBLE);
}

static void export_range(Task *task, void *arg, size_t item) {
    Link *link = arg;
    const FileRange *range = &link->symbol_ranges.items[item];
    const InputFile *file = range->file;
    uint32_t first = (uint32_t)max_u64(range->first, file->first_global);
    if (first >= range->end)
        return;
    Symbol **own = arena_scratch(task, (range->end - first) * sizeof *own);
    size_t count = 0;
    for (uint32_t i = first; i < min_u64(first + LOOK_AHEAD, range->end); i++)
        prefetch(file_global(file, i));
    for (uint32_t i = first; i < range->end; i++) {
        if (i + LOOK_AHEAD < range->end)
            prefetch(file_global(file, i + LOOK_AHEAD));
        Symbol *symbol = file_own_global(file, i);
        if (symbol && export_may_list(symbol)) {
            export_symbol(link, symbol);
            own[count++] = symbol;
        }
    }
    link->listed[item] = (SymbolVec){
        memcpy(RAW_ARRAY(task, Symbol *, count), own, count * sizeof *own), count, count};
}

static StrMap shared_definitions(Task *task, const Link *link) {
    StrMap names = {0};
    VEC_EACH (file, link->shared_objects)
        for (uint32_t i = (*file)->first_global; i < (*file)->symbol_count; i++)
            if ((*file)->elf_symbols[i].st_shndx != SHN_UNDEF)
                *strmap_slot(task, &names, symbol_name(file_global(*file, i))) = *file;
    return names;
}

// A shared input may need a name that the output defines but does not export.
static void check_shared_references(Task *task, const Link *link) {
    StrMap elsewhere = shared_definitions(task, link);
    VEC_EACH (each, link->shared_objects) {
        const InputFile *file = *each;
        for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
            const ElfSymbol *raw = &file->elf_symbols[i];
            const Symbol *symbol = file_global(file, i);
            if (raw->st_shndx != SHN_UNDEF || ELF64_ST_BIND(raw->st_info) == STB_WEAK ||
                !symbol_is_defined(symbol) || symbol_has(symbol, SYMBOL_EXPORTED) ||
                strmap_get(&elsewhere, symbol_name(symbol)))
                continue;
            diag_warn(task, MSG_HIDDEN_FROM_SHARED,
                      "non-exported symbol '%s' in '%s' is referenced by DSO '%s'",
                      link_name_label(task, link, symbol->name), file_label(task, symbol->file),
                      file->name);
            diag_note(task, symbol->version == VER_NDX_LOCAL
                                ? "a version script or --exclude-libs makes it local"
                                : "give it default or protected visibility");
        }
    }
}

void export_symbols(Task *task, Link *link) {
    InputFile *internal = link->internal;
    ranges_add(task, &link->symbol_ranges, internal, 0, internal->symbol_count, SYMBOLS_PER_RANGE);
    link->listed = NEW_ARRAY(task, SymbolVec, link->symbol_ranges.count);
    parallel_for(task, link->symbol_ranges.count, link->global_count * 15, export_range, link);
    if (link->config->unresolved_shared != POLICY_IGNORE)
        check_shared_references(task, link);
}
