// Makes the definitions that no input has in finished form: commons, and the linker's own symbols.
#include "symbols/define.h"

#include "symbols/precedence.h"

void define_symbol(Task *task, Link *link, Symbol *symbol, Section *section, uint64_t value,
                   unsigned visibility) {
    // Once the symbols are in their lists, each stays with the file that lists it.
    if (!link->listed)
        link_adopt(task, link, symbol);
    symbol->kind = section ? SYMBOL_DEFINED : SYMBOL_ABSOLUTE;
    symbol->section = section;
    symbol->value = value;
    symbol->size = 0;
    symbol->binding = STB_GLOBAL;
    symbol->type = STT_NOTYPE;
    precedence_restrict(symbol, visibility);
    symbol_mark(symbol, SYMBOL_IN_OBJECT);
}

// Each gets a section of its own, so that scripts and --gc-sections treat it like any variable.
// Under -r the symbol stays common, and as in ld.lld its room is reserved all the same.
static void allocate_in_file(Task *task, Link *link, InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol =
            link->config->relocatable ? file_own_global(file, i) : file_global(file, i);
        if (!symbol || symbol->kind != SYMBOL_COMMON)
            continue;
        Section *section = NEW(task, Section);
        *section = (Section){.file = symbol->file,
                             .name = "COMMON",
                             .size = symbol->size,
                             .flags = SHF_ALLOC | SHF_WRITE,
                             .type = SHT_NOBITS,
                             .align_log2 = (uint8_t)__builtin_ctzll(symbol->alignment),
                             .ordinal = (uint32_t)link->section_count++};
        VEC_PUSH(task, link->commons, section);
        if (link->config->relocatable)
            continue;
        symbol->kind = SYMBOL_DEFINED;
        symbol->section = section;
        if (symbol->type == STT_COMMON)
            symbol->type = STT_OBJECT;
    }
}

void allocate_commons(Task *task, Link *link) {
    VEC_EACH (file, link->objects)
        if ((*file)->has_common)
            allocate_in_file(task, link, *file);
}
