// Tells the compiler, for each symbol of the bitcode, which definition won and who else can see it.
//
// The compiler may drop a definition that is not exported. But the link can decide its exports only
// after code generation, because that adds the kernel descriptors, which version scripts name. So
// the same rules run early here, in a trial link that holds only copies of the definitions.
#include "symbols/lto_resolutions.h"

#include "base/demangle.h"
#include "input/bitcode.h"
#include "input/index.h"
#include "symbols/export.h"
#include "symbols/precedence.h"
#include "symbols/versions.h"

typedef struct {
    Link *link;
    Link *trial;
    // Sets of names.
    StrMap roots;     // An option or a script refers to them.
    StrMap assigned;  // A script defines them.
    StrMap wrapped;   // --wrap sends references to them elsewhere.
    StrMap cxx_names; // Demangled: a version script lists them.
    StrMap commons;   // One bitcode file already keeps its copy.
} Decisions;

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

// A version script fails if a C++ name in it matches no symbol, so even a local one must be kept.
static void add_cxx_names(Task *task, Decisions *decisions, const SymbolPatternVec *patterns) {
    VEC_EACH (pattern, *patterns)
        if (pattern->is_cxx && pattern->glob.kind == GLOB_EXACT)
            add_name(task, &decisions->cxx_names, pattern->glob.pattern);
}

// A kernel must stay if its descriptor is referred to or exported by name.
static bool is_descriptor_wanted(Task *task, const Decisions *decisions, const Symbol *symbol) {
    Str name = str_of(descriptor_name(task, symbol));
    const Symbol *real = symbol_table_find(&decisions->link->symbols, name);
    const Symbol *copy = symbol_table_find(&decisions->trial->symbols, name);
    return (real && real->kind == SYMBOL_UNDEFINED) ||
           (symbol_has(copy, SYMBOL_LISTED) && !symbol_becomes_local(symbol)) ||
           (symbol_has(copy, SYMBOL_VERSIONED) && copy->version != VER_NDX_LOCAL);
}

static Resolution resolve_winner(Task *task, const Decisions *decisions, Symbol *symbol) {
    const Config *config = decisions->link->config;
    bool is_root = strmap_get(&decisions->roots, symbol_name(symbol));
    if (!is_root && strmap_get(&decisions->assigned, symbol_name(symbol)))
        return (Resolution){RESOLVED_IN_OBJECT};
    if (config->relocatable || symbol->file->has_versioned_names)
        return (Resolution){PREVAILS_KEPT};
    Symbol *copy = symbol_table_find(&decisions->trial->symbols, symbol_name(symbol));
    // --exclude-libs goes by a file's archive, and the compiled object will have none.
    if (copy->version == VER_NDX_LOCAL && symbol->file->archive && config->excluded_libs.count)
        precedence_restrict(symbol, STV_HIDDEN);
    export_symbol(decisions->trial, copy);
    bool is_exported = symbol_has(copy, SYMBOL_EXPORTED);
    bool is_named = is_root ||
                    symbol_has(symbol, SYMBOL_IN_OBJECT | SYMBOL_WRAPPED | SYMBOL_WANTS_EXPORT) ||
                    (is_exported && symbol_has(copy, SYMBOL_LISTED)) ||
                    is_descriptor_wanted(task, decisions, symbol) ||
                    (decisions->cxx_names.count &&
                     strmap_get(&decisions->cxx_names, str_of(demangle(task, symbol->name))));
    return (Resolution){is_named ? PREVAILS_KEPT : PREVAILS_IN_BITCODE, .is_exported = is_exported};
}

static ResolutionKind find_winner(Task *task, Decisions *decisions, const InputFile *file,
                                  uint32_t index) {
    const Symbol *symbol = file_global(file, index);
    if (!symbol_is_defined(symbol))
        return symbol->kind == SYMBOL_SHARED ? RESOLVED_IN_SHARED : RESOLVED_NOWHERE;
    if (symbol->file->kind == FILE_BITCODE)
        return RESOLVED_IN_BITCODE;
    // The size of a common in bitcode shows only once it is compiled, and may be the largest.
    if (symbol->kind == SYMBOL_COMMON && file->elf_symbols[index].st_shndx == SHN_COMMON &&
        !strmap_get(&decisions->commons, symbol_name(symbol))) {
        add_name(task, &decisions->commons, symbol->name);
        return PREVAILS_KEPT;
    }
    return RESOLVED_IN_OBJECT;
}

static Resolution resolve(Task *task, Decisions *decisions, const InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    Resolution resolution = symbol_is_defined(symbol) && file_own_global(file, index)
                                ? resolve_winner(task, decisions, symbol)
                                : (Resolution){(uint8_t)find_winner(task, decisions, file, index)};
    resolution.visibility = (uint8_t)symbol_visibility(symbol);
    resolution.is_redirected = strmap_get(&decisions->assigned, symbol_name(symbol)) ||
                               strmap_get(&decisions->wrapped, symbol_name(symbol));
    return resolution;
}

void lto_decide_resolutions(Task *task, Link *link, FileVec files) {
    Decisions decisions = {link, try_versions(task, link, files)};
    VEC_EACH (root, link->roots)
        add_name(task, &decisions.roots, (*root)->name);
    VEC_EACH (command, link->assignments)
        add_name(task, &decisions.assigned, (*command)->name);
    VEC_EACH (name, link->config->wraps) {
        add_name(task, &decisions.wrapped, *name);
        add_name(task, &decisions.wrapped, text_printf(task, "__real_%s", *name));
    }
    VEC_EACH (node, link->script.versions) {
        add_cxx_names(task, &decisions, &node->globals);
        add_cxx_names(task, &decisions, &node->locals);
    }
    VEC_EACH (each, files) {
        const InputFile *file = *each;
        Bitcode *bitcode = file->bitcode;
        bitcode->resolutions = RAW_ARRAY(task, Resolution, bitcode->symbols.count);
        for (uint32_t i = file->first_global; i < file->symbol_count; i++)
            bitcode->resolutions[i - file->first_global] = resolve(task, &decisions, file, i);
    }
}
