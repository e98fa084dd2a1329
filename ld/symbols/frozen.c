// Checks that no pass after the bind phase changes what a symbol stands for. Register budgets,
// marking and folding all rely on that.
//
// A late symbol gets its section from the layout, so only its export is held. __start_NAME and
// __stop_NAME are the one exception: they exist only if marking leaves something of NAME.
#include "symbols/frozen.h"

#include "symbols/reserved.h"

#ifdef NDEBUG
enum { IS_CHECKED = false };
#else
enum { IS_CHECKED = true };
#endif

static FrozenSymbol state_of(const Symbol *symbol) {
    FrozenSymbol state = {symbol, .flags = symbol->flags &
                                           (SYMBOL_EXPORTED | SYMBOL_PREEMPTIBLE | SYMBOL_LATE)};
    if (!symbol_is_late(symbol)) {
        state.kind = symbol->kind;
        state.section = symbol->kind == SYMBOL_DEFINED ? symbol->section : NULL;
    }
    return state;
}

void freeze_symbols(Task *task, Link *link) {
    for (size_t i = 0; IS_CHECKED && i < link->symbol_ranges.count; i++)
        VEC_EACH (symbol, link->listed[i])
            if (symbol_is_defined(*symbol) || !reserved_bounded_section((*symbol)->name))
                VEC_PUSH(task, link->symbols.frozen, state_of(*symbol));
}

void check_frozen_symbols(Task *task, Link *link) {
    VEC_EACH (old, link->symbols.frozen) {
        FrozenSymbol now = state_of(old->symbol);
        if (now.kind != old->kind || now.section != old->section || now.flags != old->flags)
            diag_error(task, MSG_INTERNAL_ERROR,
                       "internal error: symbol %s changed after it was bound", old->symbol->name);
    }
}
