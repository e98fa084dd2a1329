// Which of two definitions of a name wins.
#pragma once

#include "model/link.h"

// Offers the definition that symbol `index` of an object makes.
void precedence_offer(Task *task, Link *link, InputFile *file, uint32_t index);

// Likewise for a shared object.
void precedence_offer_shared(Task *task, Link *link, InputFile *file, uint32_t index);

// The strictest visibility that anyone asks for holds.
static inline void precedence_restrict(Symbol *symbol, unsigned visibility) {
    unsigned old = symbol_visibility(symbol);
    if (visibility != STV_DEFAULT && (old == STV_DEFAULT || visibility < old))
        symbol->other = (uint8_t)((symbol->other & ~3U) | visibility);
}
