// Script expressions, evaluated against the layout as far as it is known.
#pragma once

#include "model/link.h"

enum { MOST_WALKS = 32 }; // Over a script whose values keep changing.

typedef struct {
    uint64_t number;  // The whole address, for one that lies in a section.
    Section *section; // Null for a constant. Once bound, always the anchor of an output section.
    bool is_forced;   // ABSOLUTE() of an address.
    uint8_t type;     // Of the symbol that the expression merely names.
} Value;

typedef struct {
    Task *task;
    Link *link;
    uint64_t dot;
    OutputSection *section; // The one that dot is in or has just left; null where there is no dot.
    bool reports;           // Faults count only on the last walk, when all values have settled.
    bool is_binding;        // No section has a place yet, so an address is an offset in its own.
    bool needs_layout;      // While binding: the value so far depends on the layout.
    const Symbol *target;   // The symbol that is being assigned, if any.
    const Expr *undefined;  // The latest name that had no definition.
    bool has_deep_stack;
} Evaluator;

Value eval(Evaluator *evaluator, const Expr *expr);

// A power of two up to MAX_ALIGNMENT; 1 after a fault.
uint64_t eval_alignment(Evaluator *evaluator, const Expr *expr);

// Starts a walk: no assignment has been passed, and the regions are empty.
void eval_restart(Evaluator *evaluator);
void eval_assign_symbol(Evaluator *evaluator, const Statement *statement);

// Null if there is none by that name or alias.
Region *eval_region(const Link *link, const char *name);
