// Decides which of two definitions of a name wins.
//
// Strong beats common, common beats weak, and of two equals the first stays. LDS variables merge
// with each other as commons do, and with nothing else.
#include "symbols/precedence.h"

#include "symbols/duplicates.h"

static SymbolKind kind_of(const ElfSymbol *raw) {
    switch (raw->st_shndx) {
    case SHN_COMMON:
        return SYMBOL_COMMON;
    case SHN_AMDGPU_LDS:
        return SYMBOL_LDS;
    case SHN_ABS:
        return SYMBOL_ABSOLUTE;
    default:
        return SYMBOL_DEFINED;
    }
}

static void take(Symbol *symbol, InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    // Later passes then read a file's names from its own table, and not from all over memory.
    if (!file->has_versioned_names)
        symbol->name = file_symbol_name(file, index);
    symbol->file = file;
    symbol->index = index;
    symbol->kind = (uint8_t)kind_of(raw);
    bool is_tentative = symbol->kind == SYMBOL_COMMON || symbol->kind == SYMBOL_LDS;
    if (is_tentative)
        symbol->alignment = raw->st_value;
    else
        symbol->section = file_symbol_section(file, index);
    symbol->value = is_tentative ? 0 : raw->st_value;
    symbol->size = raw->st_size;
    symbol->binding = ELF64_ST_BIND(raw->st_info);
    symbol->type = ELF64_ST_TYPE(raw->st_info);
    symbol->other = (uint8_t)((raw->st_other & ~3U) | symbol_visibility(symbol));
}

static void add_duplicate(Task *task, Link *link, const Symbol *symbol, const InputFile *file,
                          uint32_t index) {
    VEC_PUSH(task, link->symbols.duplicates,
             (Duplicate){{symbol->file, file}, {symbol->index, index}});
}

static void merge_tentative(Symbol *symbol, InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    uint64_t align = max_u64(symbol->alignment, raw->st_value);
    if (raw->st_size > symbol->size)
        take(symbol, file, index);
    symbol->alignment = align;
}

static void offer_with_common(Task *task, const Link *link, Symbol *symbol, InputFile *file,
                              uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    bool is_common = raw->st_shndx == SHN_COMMON, was_common = symbol->kind == SYMBOL_COMMON;
    bool other_is_weak = (is_common ? symbol->binding : ELF64_ST_BIND(raw->st_info)) == STB_WEAK;
    if (link->config->warn_common && ((is_common && was_common) || !other_is_weak)) {
        diag_warn(task, MSG_COMMON_SYMBOL,
                  is_common && was_common ? "multiple common of %s" : "common %s is overridden",
                  link_name_label(task, link, symbol->name));
        duplicates_note_definition(task, symbol->file, symbol->index);
        duplicates_note_definition(task, file, index);
    }
    if (is_common && was_common)
        merge_tentative(symbol, file, index);
    else if (is_common == other_is_weak)
        take(symbol, file, index);
}

// `.symver f, f@@V` leaves both f and f@@V in the object, for one definition.
static bool is_versioned_alias(const Symbol *symbol, const InputFile *file, uint32_t index) {
    return symbol->file == file && file->has_versioned_names &&
           symbol->section == file_symbol_section(file, index) &&
           symbol->value == file->elf_symbols[index].st_value;
}

void precedence_offer(Task *task, Link *link, InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    if (!symbol_is_defined(symbol)) {
        take(symbol, file, index);
        return;
    }
    const ElfSymbol *raw = &file->elf_symbols[index];
    SymbolKind kind = kind_of(raw);
    unsigned binding = ELF64_ST_BIND(raw->st_info);
    if (kind == SYMBOL_LDS && symbol->kind == SYMBOL_LDS) {
        merge_tentative(symbol, file, index);
    } else if (kind == SYMBOL_LDS || symbol->kind == SYMBOL_LDS) {
        add_duplicate(task, link, symbol, file, index);
    } else if (kind == SYMBOL_COMMON || symbol->kind == SYMBOL_COMMON) {
        offer_with_common(task, link, symbol, file, index);
    } else if (is_versioned_alias(symbol, file, index)) {
        if (strchr(file_symbol_name(file, index), '@'))
            take(symbol, file, index);
    } else if (symbol->binding == STB_WEAK || binding == STB_WEAK) {
        if (binding == STB_GLOBAL)
            take(symbol, file, index);
    } else {
        bool is_same_constant = kind == SYMBOL_ABSOLUTE && symbol->kind == SYMBOL_ABSOLUTE &&
                                symbol->value == raw->st_value;
        if (!is_same_constant && !link->config->allow_multiple_definition)
            add_duplicate(task, link, symbol, file, index);
    }
}

void precedence_offer_shared(Task *task, Link *link, InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    // An object's definition must then be visible, to take the place of this one.
    symbol_change_flags(symbol, SYMBOL_WANTS_EXPORT, 0);
    if (symbol->kind > SYMBOL_UNDEFINED || symbol_visibility(symbol) != STV_DEFAULT)
        return;
    if (symbol->kind == SYMBOL_UNSEEN)
        link_adopt(task, link, symbol);
    symbol->kind = SYMBOL_SHARED;
    symbol->provider = file;
    symbol->provider_version = file->shared->version_names[index];
    symbol->type = ELF64_ST_TYPE(file->elf_symbols[index].st_info);
}
