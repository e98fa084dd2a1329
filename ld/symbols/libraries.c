// Finds the members of prepared archives that a link needs, without looking at the others.
//
// An ordinary archive offers each of its names in turn, and an offer that meets an undefined symbol
// loads the member. Here only the offers that matter are made, but in the same order, so the output
// is the same. Those that meet an undefined name are marked and then visited. Any other offer only
// records a provider, so it can wait until a file or an option brings the name up.
#include "symbols/libraries.h"

static size_t number_of(const Library *library, const Definition *definition) {
    return (size_t)(definition - library->prepared->definitions.items);
}

static const Definition *first_definition(const Library *library, Str name) {
    return strmap_get(&library->prepared->first_definitions, name);
}

static bool lacks_provider(const Symbol *symbol) {
    return symbol->kind <= SYMBOL_UNDEFINED && (!symbol->provider || symbol->provider->is_loaded);
}

void libraries_provide(Task *task, Link *link, Symbol *symbol) {
    VEC_EACH (each, link->libraries) {
        Library *library = *each;
        if (!library->offered || !lacks_provider(symbol))
            continue;
        for (const Definition *at = first_definition(library, symbol_name(symbol));
             at && number_of(library, at) < library->offered && lacks_provider(symbol);
             at = at->next)
            symbol->provider = library_file(task, library, at->member);
    }
}

void libraries_provide_for(Task *task, Link *link, const InputFile *file) {
    for (uint32_t i = file->first_global; link->libraries.count && i < file->symbol_count; i++)
        libraries_provide(task, link, file_global(file, i));
}

void libraries_offer_first(Task *task, Link *link, const Input *input) {
    for (size_t i = 0; link->libraries.count && i < input->indexed_count; i++)
        libraries_provide(task, link, input->indexed_symbols[i]);
    libraries_provide_for(task, link, input->file);
}

void libraries_provide_name(Task *task, Link *link, const char *name) {
    VEC_EACH (library, link->libraries)
        if (first_definition(*library, str_of(name)))
            libraries_provide(task, link, symbol_table_intern(task, &link->symbols, name));
}

static void mark_undefined(LibraryWalk *walk, const InputFile *file, size_t first) {
    for (uint32_t i = (uint32_t)first; i < file->symbol_count; i++) {
        const Symbol *symbol = file_global(file, i);
        if (symbol->kind != SYMBOL_UNDEFINED)
            continue;
        for (const Definition *at = first_definition(walk->library, symbol_name(symbol)); at;
             at = at->next) {
            size_t number = number_of(walk->library, at);
            walk->wanted[number / 64] |= (uint64_t)1 << number % 64;
        }
    }
}

Symbol *library_next_offer(Task *task, Link *link, LibraryWalk *walk, InputFile **member) {
    Library *library = walk->library;
    size_t count = library->prepared->definitions.count;
    if (!walk->wanted)
        walk->wanted = NEW_ARRAY(task, uint64_t, count / 64 + 1);
    for (; walk->objects_seen < link->objects.count; walk->objects_seen++) {
        const InputFile *file = link->objects.items[walk->objects_seen];
        mark_undefined(walk, file, file->first_global);
    }
    // The internal file holds the names that options and shared objects refer to.
    mark_undefined(walk, link->internal, walk->adopted_seen);
    walk->adopted_seen = link->internal->symbol_count;

    for (size_t at = library->offered; at < count;) {
        uint64_t bits = walk->wanted[at / 64] >> at % 64;
        if (!bits) {
            at = align_up(at + 1, 64);
            continue;
        }
        at += (size_t)__builtin_ctzll(bits);
        const Definition *definition = &library->prepared->definitions.items[at++];
        *member = library_file(task, library, definition->member);
        if (!(*member)->is_loaded) {
            library->offered = at;
            return symbol_table_find(&link->symbols, definition->name);
        }
    }
    library->offered = count;
    return NULL;
}
