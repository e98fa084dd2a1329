// Global symbols. Each name has one Symbol, which resolution changes in place as files are loaded.
#pragma once

#include "model/section.h"

typedef enum {
    SYMBOL_UNSEEN, // No loaded file mentions it.
    SYMBOL_UNDEFINED,
    SYMBOL_SHARED, // Defined by `provider`, a shared object.
    SYMBOL_COMMON, // Until allocate_commons gives it a section; under -r for good.
    SYMBOL_LDS,    // In the GPU's local data share, at the `value` that lay_out_lds gives it.
    SYMBOL_ABSOLUTE,
    SYMBOL_DEFINED, // At `value` in `section`.
} SymbolKind;

enum {
    SYMBOL_IN_OBJECT = 1 << 0,       // An ELF object or a script mentions it, so .symtab lists it.
    SYMBOL_REFERENCED = 1 << 1,      // Some file or option has it as undefined.
    SYMBOL_USED = 1 << 2,            // By a section that --gc-sections keeps.
    SYMBOL_WANTS_EXPORT = 1 << 3,    // By a shared input or a dynamic list.
    SYMBOL_LISTED = 1 << 4,          // In a dynamic list, so it stays preemptible.
    SYMBOL_EXPORTED = 1 << 5,        // It is in .dynsym.
    SYMBOL_PREEMPTIBLE = 1 << 6,     // References go through the loader.
    SYMBOL_LATE = 1 << 7,            // See symbol_is_late.
    SYMBOL_BY_SCRIPT = 1 << 8,       // A script or --defsym assigns it.
    SYMBOL_PREDICATE = 1 << 9,       // A feature predicate that the linker answered.
    SYMBOL_GROUP_TAKEN = 1 << 10,    // A COMDAT group with this signature is loaded.
    SYMBOL_VERSIONED = 1 << 11,      // A version script has matched it.
    SYMBOL_HIDDEN_VERSION = 1 << 12, // name@version, as against name@@version.
    SYMBOL_WRAPPED = 1 << 13,        // References are redirected to or from it, as by --wrap.
    SYMBOL_NEEDS_GOT = 1 << 14,      // A live section reaches it through the GOT.
};

struct Symbol {
    _Alignas(CACHE_LINE) const char *name; // NUL-terminated.
    // The file that lists it in the output: the one that defines it, else the first to refer to
    // it. `index` is its symbol index there.
    InputFile *file;
    union {
        InputFile *provider; // Unseen, undefined or shared: a lazy or shared file, or null.
        uint64_t alignment;  // Common or LDS.
        Section *section;    // Defined; null if absolute.
    };
    uint64_t value; // Counted from the start of its section, or from 0 if it has none.
    union {
        uint64_t size;
        const char *provider_version; // Shared: the version that the provider gives it, or null.
    };
    uint32_t name_size;
    uint32_t index;
    uint32_t got_slot;     // 1 + its index in the GOT; 0 if it has none.
    uint32_t dynsym_index; // 0 if it has none.
    _Atomic uint16_t flags;
    uint16_t version; // VER_NDX_LOCAL makes a definition local.
    uint8_t kind;     // SymbolKind
    uint8_t binding, type;
    uint8_t other; // st_other, with the strictest visibility that any object gave it.
};

typedef VEC(Symbol *) SymbolVec;

// For a walk that is at `index`: symbols lie all over memory, so it asks for them well ahead.
static inline void prefetch_symbol(const SymbolVec *symbols, size_t index) {
    enum { AHEAD = 20 };
    for (size_t i = index ? index + AHEAD : 0; i <= index + AHEAD && i < symbols->count; i++)
        prefetch(symbols->items[i]);
}

static inline Str symbol_name(const Symbol *symbol) {
    return (Str){symbol->name, symbol->name_size};
}

static inline bool symbol_has(const Symbol *symbol, unsigned flags) {
    return atomic_load_explicit(&symbol->flags, memory_order_relaxed) & flags;
}

// Safe while other threads set flags too.
static inline void symbol_mark(Symbol *symbol, unsigned flags) {
    if ((atomic_load_explicit(&symbol->flags, memory_order_relaxed) & flags) != flags)
        atomic_fetch_or_explicit(&symbol->flags, (uint16_t)flags, memory_order_relaxed);
}

// Quicker, for the only thread that may touch the symbol.
static inline void symbol_change_flags(Symbol *symbol, unsigned set, unsigned clear) {
    unsigned old = atomic_load_explicit(&symbol->flags, memory_order_relaxed);
    atomic_store_explicit(&symbol->flags, (uint16_t)((old & ~clear) | set), memory_order_relaxed);
}

static inline bool symbol_is_defined(const Symbol *symbol) {
    return symbol->kind >= SYMBOL_COMMON;
}

// Whether the linker defines it, but knows the value only after layout, as with _end or with
// `x = SIZEOF(.data)`. Until then its section and value say nothing of where it will lead.
static inline bool symbol_is_late(const Symbol *symbol) {
    return symbol_has(symbol, SYMBOL_LATE);
}

static inline unsigned symbol_visibility(const Symbol *symbol) {
    return ELF64_ST_VISIBILITY(symbol->other);
}

// Whether a final link makes it local.
static inline bool symbol_becomes_local(const Symbol *symbol) {
    unsigned visibility = symbol_visibility(symbol);
    return visibility == STV_HIDDEN || visibility == STV_INTERNAL ||
           (symbol->version == VER_NDX_LOCAL && symbol_is_defined(symbol));
}

// The global at `index` if `file` is the one to list it, else null. Walking the files in order
// with this meets every symbol once.
static inline Symbol *file_own_global(const InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    return symbol->file == file && symbol->index == index ? symbol : NULL;
}

// What a symbol index of a file stands for after resolution, for locals and globals alike.
typedef struct {
    Symbol *global;   // Null for a local.
    Section *section; // Null unless kind is SYMBOL_DEFINED.
    uint64_t value;
    SymbolKind kind;
    bool is_section; // STT_SECTION
} Referent;

static inline Referent referent_of_global(Symbol *symbol) {
    return (Referent){symbol, symbol->kind == SYMBOL_DEFINED ? symbol->section : NULL,
                      symbol->value, symbol->kind, false};
}

static inline Referent referent_of(const InputFile *file, uint32_t index) {
    if (index >= file->first_global)
        return referent_of_global(file->targets[index - file->first_global]);
    const ElfSymbol *raw = &file->elf_symbols[index];
    Section *section = file_symbol_section(file, index);
    return (Referent){NULL, section, raw->st_value, section ? SYMBOL_DEFINED : SYMBOL_ABSOLUTE,
                      ELF64_ST_TYPE(raw->st_info) == STT_SECTION};
}

// For a walk over a section's relocations that is at `index`: asks for their globals well ahead.
static inline void prefetch_targets(const Section *section, size_t index) {
    enum { AHEAD = 32 };
    const InputFile *file = section->file;
    prefetch(section_raw_reloc(section, min_u64(index + 3 * AHEAD, section->reloc_count)));
    size_t end = min_u64(index + AHEAD + 1, section->reloc_count);
    for (size_t i = index ? index + AHEAD : 0; i < end; i++) {
        uint32_t global = section_raw_reloc(section, i)->r_symbol - file->first_global;
        if (global < file->symbol_count - file->first_global)
            prefetch(file->targets[global]);
    }
}
