// Defines the names that linkers traditionally supply, such as _end, for whoever refers to them.
// Each name is a row that says which edge of which section it marks.
#include "symbols/reserved.h"

#include "symbols/define.h"
#include "symbols/export.h"
#include "symbols/precedence.h"

typedef enum {
    AT_HEADERS,
    AT_START, // Of the named section; the headers if there is none.
    AT_END,
    AFTER_READ_ONLY,
    AFTER_DATA,
    AFTER_ALL,
} Edge;

typedef struct {
    const char *name;
    Edge edge;
    uint8_t visibility;
    const char *section;
} Row;

struct ReservedSymbol {
    Symbol *symbol;
    Edge edge;
    const char *section;
    OutputSection *output; // Known for __start_ and __stop_.
};

static const Row rows[] = {
    {"__ehdr_start", AT_HEADERS, STV_HIDDEN},
    {"__executable_start", AT_HEADERS, STV_HIDDEN},
    {"__dso_handle", AT_HEADERS, STV_HIDDEN},
    {"_GLOBAL_OFFSET_TABLE_", AT_START, STV_HIDDEN, ".got"},
    {"__preinit_array_start", AT_START, STV_HIDDEN, ".preinit_array"},
    {"__preinit_array_end", AT_END, STV_HIDDEN, ".preinit_array"},
    {"__init_array_start", AT_START, STV_HIDDEN, ".init_array"},
    {"__init_array_end", AT_END, STV_HIDDEN, ".init_array"},
    {"__fini_array_start", AT_START, STV_HIDDEN, ".fini_array"},
    {"__fini_array_end", AT_END, STV_HIDDEN, ".fini_array"},
    {"__bss_start", AT_START, STV_DEFAULT, ".bss"},
    {"etext", AFTER_READ_ONLY, STV_DEFAULT},
    {"_etext", AFTER_READ_ONLY, STV_DEFAULT},
    {"edata", AFTER_DATA, STV_DEFAULT},
    {"_edata", AFTER_DATA, STV_DEFAULT},
    {"end", AFTER_ALL, STV_DEFAULT},
    {"_end", AFTER_ALL, STV_DEFAULT},
};

static const Row dynamic_row = {"_DYNAMIC", AT_START, STV_HIDDEN, ".dynamic"};

static const Row bounds[] = {{"__start_", AT_START}, {"__stop_", AT_END}};

static void define(Task *task, Link *link, Symbol *symbol, const Row *row, OutputSection *output) {
    define_symbol(task, link, symbol, &link->layout.headers.anchor, 0, row->visibility);
    symbol_mark(symbol, SYMBOL_LATE);
    VEC_PUSH(task, link->reserved,
             (struct ReservedSymbol){symbol, row->edge, row->section, output});
}

static Symbol *find_wanted(const Link *link, const char *name) {
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    return symbol && symbol->kind != SYMBOL_UNSEEN && !symbol_is_defined(symbol) ? symbol : NULL;
}

void define_reserved_symbols(Task *task, Link *link) {
    for (const Row *row = rows; row < rows + COUNT(rows); row++) {
        Symbol *symbol = find_wanted(link, row->name);
        if (symbol)
            define(task, link, symbol, row, NULL);
    }
    const Symbol *got = symbol_table_find(&link->symbols, STR("_GLOBAL_OFFSET_TABLE_"));
    if (got && got->file == link->internal)
        link->synthetic.got->keep_if_empty = true;
    if (!link->is_dynamic)
        return;
    Symbol *dynamic = symbol_table_intern(task, &link->symbols, dynamic_row.name);
    if (!symbol_is_defined(dynamic))
        define(task, link, dynamic, &dynamic_row, NULL);
}

static void define_bounds(Task *task, Link *link, OutputSection *output) {
    static const uint8_t visibilities[] = {[BOUNDS_PROTECTED] = STV_PROTECTED,
                                           [BOUNDS_DEFAULT] = STV_DEFAULT,
                                           [BOUNDS_HIDDEN] = STV_HIDDEN,
                                           [BOUNDS_INTERNAL] = STV_INTERNAL};
    for (const Row *row = bounds; row < bounds + COUNT(bounds); row++) {
        Symbol *symbol = find_wanted(link, text_printf(task, "%s%s", row->name, output->name));
        if (!symbol)
            continue;
        // If only an option or a shared input has asked for it, no list has it yet. The internal
        // file's lists are the last.
        if (!export_may_list(symbol) && symbol->file == link->internal)
            VEC_PUSH(task, link->listed[link->symbol_ranges.count - 1], symbol);
        define(task, link, symbol, row, output);
        precedence_restrict(symbol, visibilities[link->config->bounds_visibility]);
        export_symbol(link, symbol);
        output->is_referenced = true;
    }
}

void define_section_bounds(Task *task, Link *link) {
    VEC_EACH (statement, link->layout.statements)
        if ((*statement)->output && section_name_is_identifier((*statement)->output->name))
            define_bounds(task, link, (*statement)->output);
}

static bool lies_before(const OutputSection *output, Edge edge) {
    if (!(output->flags & SHF_ALLOC))
        return false;
    return edge == AFTER_READ_ONLY ? !(output->flags & SHF_WRITE)
           : edge == AFTER_DATA    ? output->type != SHT_NOBITS
                                   : true;
}

static OutputSection *section_of(Link *link, const struct ReservedSymbol *reserved) {
    const Synthetics *made = &link->synthetic;
    if (reserved->output)
        return reserved->output;
    // A script may put these in output sections of other names.
    const Synthetic *tables[] = {made->dynamic, made->got};
    for (size_t i = 0; reserved->section && i < COUNT(tables); i++)
        if (tables[i] && text_equal(tables[i]->section.name, reserved->section)) {
            reserved->symbol->value = tables[i]->section.offset;
            return tables[i]->section.output;
        }
    OutputSection *found = NULL;
    VEC_EACH (output, link->layout.sections) {
        if (reserved->section && text_equal((*output)->name, reserved->section))
            return *output;
        if (reserved->edge > AT_END && lies_before(*output, reserved->edge))
            found = *output;
    }
    return found;
}

void reserved_place(Link *link) {
    VEC_EACH (reserved, link->reserved) {
        Symbol *symbol = reserved->symbol;
        symbol->value = 0;
        OutputSection *output = section_of(link, reserved);
        symbol->section = output ? &output->anchor : &link->layout.headers.anchor;
        if (output && reserved->edge >= AT_END)
            symbol->value = output->size;
    }
}
