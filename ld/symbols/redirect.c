// Sends references to another symbol than the one that they name, for --wrap and symbol versions.
// A file whose references change gets its own `targets` array; its `globals` stay as they were.
#include "symbols/redirect.h"

#include "symbols/duplicates.h"

static void redirect_in_file(Task *task, void *arg, size_t item) {
    Link *link = arg;
    InputFile *file = link->objects.items[item];
    size_t count = file->symbol_count - file->first_global;
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = file->globals[i];
        Symbol *replacement = symbol_has(symbol, SYMBOL_WRAPPED)
                                  ? strmap_get(&link->symbols.redirects, symbol_name(symbol))
                                  : NULL;
        if (!replacement)
            continue;
        if (file->targets == file->globals)
            file->targets =
                memcpy(RAW_ARRAY(task, Symbol *, count), file->globals, count * sizeof(Symbol *));
        file->targets[i] = replacement;
    }
}

static Symbol *find_prefixed(Task *task, const Link *link, const char *prefix, const char *name) {
    return symbol_table_find(&link->symbols, str_of(text_printf(task, "%s%s", prefix, name)));
}

// Leaves a symbol whose references go elsewhere out of the output.
static void retire(Symbol *symbol) {
    if (symbol_is_defined(symbol)) {
        symbol->kind = SYMBOL_UNDEFINED;
        symbol->provider = NULL;
    }
    symbol_change_flags(symbol, SYMBOL_WRAPPED, SYMBOL_IN_OBJECT);
}

// References to f go to __wrap_f, and those to __real_f go to f.
static void plan_wrap(Task *task, Link *link, const char *name) {
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    Symbol *wrapper = find_prefixed(task, link, "__wrap_", name);
    Symbol *real = find_prefixed(task, link, "__real_", name);
    if (!symbol || !wrapper || !symbol_has(symbol, SYMBOL_WRAPPED) ||
        strmap_get(&link->symbols.redirects, str_of(name)))
        return;
    *strmap_slot(task, &link->symbols.redirects, symbol_name(symbol)) = wrapper;
    if (symbol_has(symbol, SYMBOL_IN_OBJECT))
        symbol_mark(wrapper, SYMBOL_IN_OBJECT);
    if (real && real->kind != SYMBOL_UNSEEN) {
        *strmap_slot(task, &link->symbols.redirects, symbol_name(real)) = symbol;
        // Nothing can reach a definition of __real_f any more, unless in a later link.
        if (!symbol_is_defined(real) ||
            (!link->config->relocatable && !symbol_has(real, SYMBOL_WRAPPED)))
            retire(real);
        symbol_mark(real, SYMBOL_WRAPPED);
        symbol_mark(symbol, SYMBOL_IN_OBJECT);
    } else if (!symbol_is_defined(symbol)) {
        symbol_change_flags(symbol, 0, SYMBOL_IN_OBJECT);
    }
}

// The version that the bare name of a symbol stands for, or null.
static const char *default_version(const Symbol *symbol) {
    if (symbol->kind == SYMBOL_SHARED)
        return symbol->provider_version;
    if (!symbol_is_defined(symbol) || !symbol->file->has_versioned_names)
        return NULL;
    return text_after(file_symbol_name(symbol->file, symbol->index) + symbol->name_size, "@@");
}

// f@V and f@@V are one symbol, which two definitions compete for. Returns false if both stay.
static bool merge_versions(Task *task, const Link *link, const Symbol *hidden, Symbol *bare) {
    if (hidden->kind != SYMBOL_DEFINED || bare->kind != SYMBOL_DEFINED)
        return false;
    bool is_same = hidden->section == bare->section && hidden->value == bare->value;
    if (!is_same && hidden->binding != STB_WEAK && bare->binding != STB_WEAK) {
        diag_warn(task, MSG_AMBIGUOUS_VERSION,
                  "%s is defined both as the default version and as a hidden one, so a loader may "
                  "take either",
                  link_name_label(task, link, hidden->name));
        duplicates_note_definition(task, bare->file, bare->index);
        duplicates_note_definition(task, hidden->file, hidden->index);
        return false;
    }
    if (hidden->binding != STB_WEAK) {
        bare->section = hidden->section;
        bare->value = hidden->value;
        bare->size = hidden->size;
        bare->binding = hidden->binding;
        bare->type = hidden->type;
    }
    return true;
}

// References to f@V go to f if V is its default version.
static void plan_versions(Task *task, Link *link, const InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol = file_own_global(file, i);
        const char *at = symbol ? strchr(symbol->name, '@') : NULL;
        Symbol *bare =
            at ? symbol_table_find(&link->symbols, (Str){symbol->name, (size_t)(at - symbol->name)})
               : NULL;
        if (!bare || !default_version(bare) || !text_equal(default_version(bare), at + 1) ||
            (symbol->kind != SYMBOL_UNDEFINED && !merge_versions(task, link, symbol, bare)))
            continue;
        *strmap_slot(task, &link->symbols.redirects, symbol_name(symbol)) = bare;
        retire(symbol);
        symbol_mark(bare, SYMBOL_IN_OBJECT);
    }
}

void redirect_references(Task *task, Link *link) {
    VEC_EACH (name, link->config->wraps)
        plan_wrap(task, link, *name);
    VEC_EACH (file, link->objects)
        if ((*file)->has_versioned_names && !link->config->relocatable)
            plan_versions(task, link, *file);
    if (!link->symbols.redirects.count)
        return;
    parallel_for(task, link->objects.count, link->symbols.count * 10, redirect_in_file, link);
    for (size_t i = 0, count = link->roots.count; i < count; i++) {
        Symbol *root = strmap_get(&link->symbols.redirects, symbol_name(link->roots.items[i]));
        if (root)
            VEC_PUSH(task, link->roots, root);
    }
}

const Symbol *redirect_find(const Link *link, const char *name) {
    const Symbol *symbol = strmap_get(&link->symbols.redirects, str_of(name));
    return symbol && symbol_is_defined(symbol) ? symbol : NULL;
}
