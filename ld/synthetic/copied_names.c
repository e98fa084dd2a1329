// Lists the local symbols of a file whose string table is copied into .strtab whole.
//
// Kernels in assembly have hundreds of labels each, which are local symbols. When nearly all of a
// file's names would be listed anyway, copying its table saves looking at them one by one, which is
// a tenth of the time and of the memory of linking a library of such kernels.
#include "synthetic/copied_names.h"

#include "synthetic/entry.h"

enum { LOCALS_PER_OTHER_NAME = 8 }; // At least, since the other names may be wasted space.

static bool is_listable(const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    return ELF64_ST_TYPE(raw->st_info) != STT_SECTION &&
           (file_symbol_section(file, index) || raw->st_shndx == SHN_ABS);
}

// The copy must not bring in the name of a symbol, or of a function's section, that was dropped.
static bool is_listed_whole(const Section *section) {
    if (section->has_locals)
        return section_has_address(section) && section->kind == SECTION_PLAIN &&
               !(section->flags & SHF_MERGE);
    return section_has_address(section) || !(section->flags & SHF_ALLOC) ||
           section->type == SHT_NOTE;
}

bool copies_names(const Link *link, const FileRange *range) {
    const Config *config = link->config;
    const InputFile *file = range->file;
    size_t others = (size_t)file->header_count + file->symbol_count - file->listable_locals;
    if (file->listable_locals < others * LOCALS_PER_OTHER_NAME || file->has_versioned_names ||
        range->end - range->first + 1 != file->symbol_count || file->output_indices ||
        config->discard == DISCARD_TEMPORARY || config->discard == DISCARD_ALL ||
        config->strip == STRIP_ALL)
        return false;
    for (size_t i = 0; i < file->section_count; i++)
        if (!is_listed_whole(&file->sections[i]))
            return false;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++)
        if (!entry_is_listed(link, file_global(file, i)))
            return false;
    return true;
}

// Lists the locals from `*index` on that are in one section, and moves past them.
static ElfSymbol *copy_locals(const InputFile *file, uint32_t *index, uint32_t names,
                              ElfSymbol *to) {
    const ElfSymbol *first = &file->elf_symbols[*index], *local = first;
    SymbolEntry placed = entry_of_local(file, *index, 0);
    uint64_t moved = placed.record.st_value - first->st_value;
    uint16_t from = first->st_shndx, into = placed.record.st_shndx;
    const ElfSymbol *end = from == SHN_XINDEX ? first + 1 : &file->elf_symbols[file->first_global];
    for (; local < end && local->st_shndx == from && ELF64_ST_TYPE(local->st_info) != STT_SECTION;
         local++)
        *to++ = (ElfSymbol){local->st_name + names,  local->st_info, local->st_other, into,
                            local->st_value + moved, local->st_size};
    *index += (uint32_t)(local - first);
    return to;
}

char *write_copied_locals(const InputFile *file, uint32_t names, bool only_index, char *to) {
    for (uint32_t i = 1; i < file->first_global;) {
        if (!is_listable(file, i))
            i++;
        else if (only_index)
            to = entry_put(to, entry_of_local(file, i++, 0), true);
        else
            to = (char *)copy_locals(file, &i, names, (ElfSymbol *)to);
    }
    return to;
}
