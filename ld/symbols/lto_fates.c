// Exports are decided after code generation, which adds the kernel descriptors that version scripts
// name. The compiler must know sooner, so they are tried out here on copies of the definitions.
#include "symbols/lto_fates.h"

#include "base/demangle.h"
#include "input/bitcode.h"
#include "input/index.h"
#include "symbols/export.h"
#include "symbols/precedence.h"
#include "symbols/versions.h"

typedef struct {
    Link *link;
    Link *trial;
    StrMap roots, assigned, cxx_names, commons; // Sets of names.
} Fates;

static void add_name(Task *task, StrMap *set, const char *name) {
    *strmap_slot(task, set, str_of(name)) = (void *)name;
}

static const char *descriptor_name(Task *task, const Symbol *symbol) {
    return text_printf(task, "%s.kd", symbol->name);
}

static Symbol *add_copy(Task *task, Link *trial, InputFile *owner, const char *name) {
    Symbol *copy = symbol_table_intern(task, &trial->symbols, name);
    copy->kind = SYMBOL_DEFINED;
    copy->file = owner;
    copy->index = owner->symbol_count++;
    return owner->globals[copy->index] = copy;
}

// Any definition may be a kernel, so each gets a descriptor.
static void copy_definitions(Task *task, Link *trial, const InputFile *file) {
    InputFile *owner = NEW(task, InputFile);
    *owner = (InputFile){FILE_INTERNAL, file->name, file->archive};
    owner->globals = RAW_ARRAY(task, Symbol *, 2 * (size_t)file->symbol_count);
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        const Symbol *symbol = file_own_global(file, i);
        if (!symbol || !symbol_is_defined(symbol))
            continue;
        Symbol *copy = add_copy(task, trial, owner, symbol->name);
        copy->other = symbol->other;
        copy->flags = symbol->flags & SYMBOL_WANTS_EXPORT;
        add_copy(task, trial, owner, descriptor_name(task, symbol));
    }
    ranges_add(task, &trial->symbol_ranges, owner, 0, owner->symbol_count, SYMBOLS_PER_RANGE);
    trial->global_count += owner->symbol_count;
}

static Link *try_versions(Task *task, const Link *link, FileVec files) {
    Link *trial = NEW(task, Link);
    trial->config = NEW(task, Config);
    *trial->config = *link->config;
    trial->config->allow_undefined_version = true;
    trial->script = link->script;
    trial->internal = NEW(task, InputFile);
    trial->is_dynamic = config_is_pic(link->config) || link->shared_objects.count;
    VEC_EACH (file, files)
        copy_definitions(task, trial, *file);
    assign_versions(task, trial);
    diag_take(task); // The real assignment will say the same.
    return trial;
}

// A version script fails if a C++ name in it matches no symbol.
static void add_cxx_names(Task *task, Fates *fates, const SymbolPatternVec *patterns) {
    VEC_EACH (pattern, *patterns)
        if (pattern->is_cxx && pattern->glob.kind == GLOB_EXACT)
            add_name(task, &fates->cxx_names, pattern->glob.pattern);
}

static bool is_descriptor_wanted(Task *task, const Fates *fates, const Symbol *symbol) {
    Str name = str_of(descriptor_name(task, symbol));
    const Symbol *real = symbol_table_find(&fates->link->symbols, name);
    const Symbol *copy = symbol_table_find(&fates->trial->symbols, name);
    return (real && real->kind == SYMBOL_UNDEFINED) || symbol_has(copy, SYMBOL_LISTED) ||
           (symbol_has(copy, SYMBOL_VERSIONED) && copy->version != VER_NDX_LOCAL);
}

static Fate fate_of_winner(Task *task, const Fates *fates, Symbol *symbol) {
    const Config *config = fates->link->config;
    bool is_root = strmap_get(&fates->roots, symbol_name(symbol));
    if (!is_root && strmap_get(&fates->assigned, symbol_name(symbol)))
        return FATE_IN_OBJECT;
    if (config->relocatable || symbol->file->has_versioned_names)
        return FATE_KEPT;
    Symbol *copy = symbol_table_find(&fates->trial->symbols, symbol_name(symbol));
    // The compiled object will be in no archive, where --exclude-libs could find it.
    if (copy->version == VER_NDX_LOCAL && symbol->file->archive && config->excluded_libs.count)
        precedence_restrict(symbol, STV_HIDDEN);
    if (is_root || symbol_has(symbol, SYMBOL_IN_OBJECT | SYMBOL_WRAPPED | SYMBOL_WANTS_EXPORT) ||
        symbol_has(copy, SYMBOL_LISTED) || is_descriptor_wanted(task, fates, symbol) ||
        (fates->cxx_names.count &&
         strmap_get(&fates->cxx_names, str_of(demangle(task, symbol->name)))))
        return FATE_KEPT;
    export_symbol(fates->trial, copy);
    return symbol_has(copy, SYMBOL_EXPORTED) ? FATE_EXPORTED : FATE_INTERNAL;
}

static Fate fate_of(Task *task, Fates *fates, const InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    if (!symbol_is_defined(symbol))
        return symbol->kind == SYMBOL_SHARED ? FATE_IN_SHARED : FATE_UNRESOLVED;
    if (file_own_global(file, index))
        return fate_of_winner(task, fates, symbol);
    if (symbol->file->kind == FILE_BITCODE)
        return FATE_IN_BITCODE;
    // The size of a common in bitcode shows only once it is compiled, and may be the largest.
    if (symbol->kind == SYMBOL_COMMON && file->elf_symbols[index].st_shndx == SHN_COMMON &&
        !strmap_get(&fates->commons, symbol_name(symbol))) {
        add_name(task, &fates->commons, symbol->name);
        return FATE_KEPT;
    }
    return FATE_IN_OBJECT;
}

void lto_decide_fates(Task *task, Link *link, FileVec files) {
    Fates fates = {link, try_versions(task, link, files)};
    VEC_EACH (root, link->roots)
        add_name(task, &fates.roots, (*root)->name);
    VEC_EACH (command, link->assignments)
        add_name(task, &fates.assigned, (*command)->name);
    VEC_EACH (node, link->script.versions) {
        add_cxx_names(task, &fates, &node->globals);
        add_cxx_names(task, &fates, &node->locals);
    }
    VEC_EACH (each, files) {
        const InputFile *file = *each;
        Bitcode *bitcode = file->bitcode;
        for (uint32_t i = file->first_global; i < file->symbol_count; i++)
            bitcode->symbols.items[i - file->first_global].fate = fate_of(task, &fates, file, i);
    }
}
