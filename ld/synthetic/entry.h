// A symbol as .symtab and .dynsym both list it.
#pragma once

#include "model/link.h"

// `section_index` is whole; the record holds SHN_XINDEX if it does not fit.
typedef struct {
    ElfSymbol record;
    uint32_t section_index;
} SymbolEntry;

// Whether the output lists a global at all: not if what defines or uses it was dropped.
static inline bool entry_is_listed(const Link *link, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_DEFINED)
        return section_keeps(symbol->section, symbol->value);
    return !link->config->gc_sections || symbol->kind == SYMBOL_ABSOLUTE ||
           symbol_has(symbol, SYMBOL_USED);
}

static inline void entry_place(SymbolEntry *entry, const Section *section, uint64_t offset) {
    entry->record.st_value = section_address(section, offset);
    entry->section_index = section_placed(section)->output->index;
    entry->record.st_shndx =
        entry->section_index < SHN_LORESERVE ? (uint16_t)entry->section_index : SHN_XINDEX;
    if (!entry->section_index) // --split-debug has taken the section away.
        entry->record.st_shndx = SHN_ABS;
}

static inline bool entry_is_local(const Link *link, const Symbol *symbol) {
    return !link->config->relocatable &&
           (symbol_becomes_local(symbol) || symbol->kind == SYMBOL_LDS);
}

static inline SymbolEntry entry_of_global(const Link *link, const Symbol *symbol, uint32_t name) {
    unsigned binding = entry_is_local(link, symbol) ? STB_LOCAL : symbol->binding;
    SymbolEntry entry = {{name, (uint8_t)ELF64_ST_INFO(binding, symbol->type), symbol->other}};
    if (!symbol_is_defined(symbol))
        return entry;
    entry.record.st_size = symbol->size;
    bool is_tentative = link->config->relocatable && symbol->kind <= SYMBOL_LDS;
    entry.record.st_value = is_tentative ? symbol->alignment : symbol->value;
    if (symbol->kind == SYMBOL_DEFINED)
        entry_place(&entry, symbol->section, symbol->value);
    else if (symbol->kind == SYMBOL_COMMON)
        entry.record.st_shndx = SHN_COMMON;
    else if (symbol->kind == SYMBOL_LDS && link->config->relocatable)
        entry.record.st_shndx = SHN_AMDGPU_LDS;
    else
        entry.record.st_shndx = SHN_ABS;
    return entry;
}

static inline SymbolEntry entry_of_local(const InputFile *file, uint32_t index, uint32_t name) {
    SymbolEntry entry = {file->elf_symbols[index]};
    const Section *section = file_symbol_section(file, index);
    entry.record.st_name = name;
    if (section)
        entry_place(&entry, section, entry.record.st_value);
    // It marks where an input section went, and that is no longer the start of a section.
    if (ELF64_ST_TYPE(entry.record.st_info) == STT_SECTION)
        entry.record.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
    return entry;
}

// `only_index` is for .symtab_shndx. Returns the end of what it wrote.
static inline char *entry_put(char *to, SymbolEntry entry, bool only_index) {
    if (only_index)
        store32(to, entry.record.st_shndx == SHN_XINDEX ? entry.section_index : 0);
    else
        *(ElfSymbol *)to = entry.record;
    return to + (only_index ? sizeof(uint32_t) : sizeof(ElfSymbol));
}
