// Values come later, with the layout. Here the names only stop being undefined.
#include "symbols/define.h"

#include "symbols/precedence.h"
#include "symbols/redirect.h"
#include "symbols/reserved.h"

static void declare_script_symbol(Task *task, Link *link, const Command *command) {
    Symbol *symbol = symbol_table_intern(task, &link->symbols, command->name);
    if (!symbol_has(symbol, SYMBOL_BY_SCRIPT)) {
        // Until its assignment, expressions see what the object defined.
        Symbol *original = RAW_ARRAY(task, Symbol, 1);
        memcpy(original, symbol, sizeof *symbol);
        *strmap_slot(task, &link->overridden, symbol_name(symbol)) = original;
    }
    link_adopt(task, link, symbol);
    symbol_mark(symbol, SYMBOL_IN_OBJECT | SYMBOL_BY_SCRIPT);
    precedence_restrict(symbol, command->hidden ? STV_HIDDEN : STV_DEFAULT);
    symbol->binding = STB_GLOBAL;
    symbol->size = 0;

    // A plain alias is known at once, which lets the call graph see through it.
    const Symbol *other = command->value->kind == EXPR_SYMBOL
                              ? symbol_table_find(&link->symbols, str_of(command->value->name))
                              : NULL;
    bool is_alias = other && other->kind == SYMBOL_DEFINED;
    symbol->section = is_alias ? other->section : NULL;
    symbol->value = is_alias ? other->value : 0;
    symbol->type = is_alias ? other->type : STT_NOTYPE;
    symbol->kind = is_alias ? SYMBOL_DEFINED : SYMBOL_ABSOLUTE;
}

// Each gets a section of its own, so that scripts and --gc-sections treat it like any variable.
// Under -r the symbol stays common, and as in ld.lld its room is reserved all the same.
static void allocate_commons(Task *task, Link *link, InputFile *file) {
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
                             .align_log2 = (uint8_t)__builtin_ctzll(symbol->value),
                             .ordinal = (uint32_t)link->section_count++};
        VEC_PUSH(task, link->commons, section);
        if (link->config->relocatable)
            continue;
        symbol->kind = SYMBOL_DEFINED;
        symbol->section = section;
        symbol->value = 0;
        if (symbol->type == STT_COMMON)
            symbol->type = STT_OBJECT;
    }
}

void define_symbols(Task *task, Link *link) {
    const Config *config = link->config;
    link->is_dynamic = config_is_pic(config) || link->shared_objects.count;
    redirect_references(task, link);
    VEC_EACH (file, link->objects)
        if ((*file)->has_common)
            allocate_commons(task, link, *file);
    VEC_EACH (command, link->assignments)
        declare_script_symbol(task, link, *command);
    if (!config->relocatable)
        reserved_declare(task, link);
}
