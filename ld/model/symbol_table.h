// Finds the Symbol of a name. Threads may intern at the same time, once room is reserved.
#pragma once

#include "base/strmap.h"
#include "model/symbol.h"

// What a symbol was at the end of the bind phase; see symbols/frozen.c.
typedef struct {
    const Symbol *symbol;
    const Section *section;
    unsigned kind, flags;
} FrozenSymbol;

// Two definitions of one name that cannot both hold: a symbol index in each file.
typedef struct {
    const InputFile *files[2];
    uint32_t indices[2];
} Duplicate;

// A definition in a lazy file that was not needed when resolution came to it.
typedef struct {
    const InputFile *file;
    const Symbol *symbol;
} LazyDefinition;

typedef struct {
    _Atomic uintptr_t *slots;
    size_t capacity;
    atomic_size_t count;

    VEC(Duplicate) duplicates;
    VEC(LazyDefinition) lazy_definitions; // Only under --trace-symbol.
    StrMap redirects;                     // By name: the Symbol that references to it mean.
    VEC(FrozenSymbol) frozen;
} SymbolTable;

// Makes room for `more` names. Not while other threads use the table.
void symbol_table_reserve(Task *task, SymbolTable *table, size_t more);

// Sets symbols[i] to the Symbol of names[i], making those that are new. The names must be
// NUL-terminated and outlive the link.
void symbol_table_intern_all(Task *task, SymbolTable *table, const Str *names, size_t count,
                             Symbol **symbols);

// Reserves, then interns one name.
Symbol *symbol_table_intern(Task *task, SymbolTable *table, const char *name);

// Null if no file has the name. The symbol may still be unseen.
Symbol *symbol_table_find(const SymbolTable *table, Str name);

// An unseen symbol that no table knows.
Symbol *symbol_new(Task *task, Str name);
