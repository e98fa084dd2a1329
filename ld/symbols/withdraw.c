// Script symbols are declared before it is known whether ONLY_IF_RO, /DISCARD/ or
// OVERWRITE_SECTIONS leaves their section out. Left declared, they would all be 0.
#include "symbols/withdraw.h"

#include "symbols/export.h"

static const Symbol *original_of(const Link *link, const Symbol *symbol) {
    return strmap_get(&link->overridden, symbol_name(symbol));
}

// `unassigned` has, by name, the symbols that no step has assigned so far.
static void collect(Task *task, Link *link, const StepVec *steps, StrMap *unassigned) {
    VEC_EACH (at, *steps) {
        Step *step = *at;
        if (step->output && !step->output->is_dropped && !output_is_discard(step->output))
            collect(task, link, &step->output->steps, unassigned);
        if (step->kind != STEP_ASSIGN || !step->command->name)
            continue;
        void **symbol = strmap_slot(task, unassigned, str_of(step->command->name));
        // A PROVIDE takes over from an assignment that was left out.
        if (!step->symbol && *symbol && !symbol_is_defined(original_of(link, *symbol)))
            step->symbol = *symbol;
        if (step->symbol) {
            VEC_PUSH(task, link->assignments, step->command);
            *symbol = NULL;
        }
    }
}

// It stays with the internal file, which lists it by now.
static void restore(const Link *link, Symbol *symbol) {
    const Symbol *original = original_of(link, symbol);
    symbol->kind = original->kind == SYMBOL_UNSEEN ? SYMBOL_UNDEFINED : original->kind;
    symbol->section = original->section;
    symbol->value = original->value;
    symbol->size = original->size;
    symbol->binding = original->binding;
    symbol->type = original->type;
    symbol->other = original->other;
    symbol_change_flags(symbol, 0,
                        SYMBOL_BY_SCRIPT |
                            (symbol_has(original, SYMBOL_IN_OBJECT) ? 0 : SYMBOL_IN_OBJECT));
    export_symbol(link, symbol);
}

static void unlist_unmentioned(SymbolVec *symbols) {
    size_t kept = 0;
    VEC_EACH (symbol, *symbols)
        if (export_may_list(*symbol))
            symbols->items[kept++] = *symbol;
    symbols->count = kept;
}

void withdraw_assignments(Task *task, Link *link) {
    StrMap unassigned = {0};
    SymbolVec symbols = {0};
    VEC_EACH (command, link->assignments) {
        Symbol *symbol = symbol_table_find(&link->symbols, str_of((*command)->name));
        *strmap_slot(task, &unassigned, symbol_name(symbol)) = symbol;
        VEC_PUSH(task, symbols, symbol);
    }
    if (symbols.count == 0)
        return;
    link->assignments.count = 0;
    collect(task, link, &link->layout.steps, &unassigned);
    VEC_EACH (symbol, symbols)
        if (strmap_get(&unassigned, symbol_name(*symbol)))
            restore(link, *symbol);
    for (size_t i = 0; i < link->symbol_ranges.count; i++)
        if (link->symbol_ranges.items[i].file == link->internal)
            unlist_unmentioned(&link->listed[i]);
}
