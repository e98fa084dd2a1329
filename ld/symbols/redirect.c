// Sends references to another symbol than the one that they name, for --wrap and symbol versions.
// A file whose references change gets its own `targets` array; its `globals` stay as they were.
#include "symbols/redirect.h"

typedef struct {
    Link *link;
    StrMap replacements; // By name.
} Redirects;

static void redirect_in_file(Task *task, void *arg, size_t item) {
    const Redirects *redirects = arg;
    InputFile *file = redirects->link->objects.items[item];
    size_t count = file->symbol_count - file->first_global;
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = file->globals[i];
        Symbol *replacement = symbol_has(symbol, SYMBOL_WRAPPED)
                                  ? strmap_get(&redirects->replacements, symbol_name(symbol))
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

// References to f go to __wrap_f, and those to __real_f go to f.
static void plan_wrap(Task *task, Redirects *redirects, const char *name) {
    const Link *link = redirects->link;
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    Symbol *wrapper = find_prefixed(task, link, "__wrap_", name);
    Symbol *real = find_prefixed(task, link, "__real_", name);
    if (!symbol || !wrapper || !symbol_has(symbol, SYMBOL_WRAPPED) ||
        strmap_get(&redirects->replacements, str_of(name)))
        return;
    *strmap_slot(task, &redirects->replacements, symbol_name(symbol)) = wrapper;
    if (symbol_has(symbol, SYMBOL_IN_OBJECT))
        symbol_mark(wrapper, SYMBOL_IN_OBJECT);
    if (real && real->kind != SYMBOL_UNSEEN) {
        *strmap_slot(task, &redirects->replacements, symbol_name(real)) = symbol;
        symbol_change_flags(real, SYMBOL_WRAPPED, symbol_is_defined(real) ? 0 : SYMBOL_IN_OBJECT);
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

// References to f@V go to f if V is its default version.
static void plan_versions(Task *task, Redirects *redirects, const InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol = file_own_global(file, i);
        const char *at =
            symbol && symbol->kind == SYMBOL_UNDEFINED ? strchr(symbol->name, '@') : NULL;
        Symbol *bare = at ? symbol_table_find(&redirects->link->symbols,
                                              (Str){symbol->name, (size_t)(at - symbol->name)})
                          : NULL;
        if (!bare || !default_version(bare) || !text_equal(default_version(bare), at + 1))
            continue;
        *strmap_slot(task, &redirects->replacements, symbol_name(symbol)) = bare;
        symbol_change_flags(symbol, SYMBOL_WRAPPED, SYMBOL_IN_OBJECT);
        symbol_mark(bare, SYMBOL_IN_OBJECT);
    }
}

void redirect_references(Task *task, Link *link) {
    Redirects redirects = {link};
    VEC_EACH (name, link->config->wraps)
        plan_wrap(task, &redirects, *name);
    VEC_EACH (file, link->objects)
        if ((*file)->has_versioned_names && !link->config->relocatable)
            plan_versions(task, &redirects, *file);
    if (redirects.replacements.count)
        parallel_for(task, link->objects.count, link->global_count * 10, redirect_in_file,
                     &redirects);
}
