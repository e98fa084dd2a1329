// Settles what each symbol that a script or --defsym assigns stands for.
//
// Marking, folding and the call graph must know where a symbol leads, long before there are any
// addresses. So the assignments are first run dry, with every section at address 0, and each symbol
// ends as one of three things:
//
//   an alias     impl = DEFINED(wide) ? wide : narrow;   an offset in an input section
//   a constant   lanes = 32 * 2;
//   late         size = SIZEOF(.data);                   known only once the layout is
//
// Aliases and constants are then as final as an object's definitions. Later walks over the script
// work on the copies in each ScriptSymbol, and only the late symbols take their values from there.
#include "layout/bind.h"

#include "layout/eval.h"
#include "layout/passes.h"
#include "symbols/define.h"

// `provided` has the names whose PROVIDE resolution found a use for.
static void declare(Task *task, Link *link, Statement *statement, const StrMap *provided) {
    const Command *command = statement->command;
    Symbol *symbol = symbol_table_intern(task, &link->symbols, command->name);
    if (command->provide &&
        (symbol_is_defined(symbol) || !strmap_get(provided, symbol_name(symbol))))
        return;
    void **slot = strmap_slot(task, &link->layout.symbols_by_name, symbol_name(symbol));
    if (!*slot) {
        ScriptSymbol *added = *slot = NEW(task, ScriptSymbol);
        added->symbol = symbol;
        memcpy(&added->original, symbol, sizeof *symbol);
        added->latest.kind = SYMBOL_ABSOLUTE;
        symbol_mark(&added->latest, SYMBOL_LATE);
        VEC_PUSH(task, link->layout.symbols, added);
    }
    statement->symbol = *slot;
    statement->symbol->is_reassigned = statement->symbol->place.source != NULL;
    statement->symbol->place = command->place;
    define_symbol(task, link, symbol, NULL, 0, command->hidden ? STV_HIDDEN : STV_DEFAULT);
    symbol_mark(symbol, SYMBOL_BY_SCRIPT);
}

static bool assigns_symbol(const Statement *statement) {
    return statement->kind == STATEMENT_ASSIGN && statement->command->name;
}

void declare_script_symbols(Task *task, Link *link) {
    const Script *script = &link->script;
    StrMap provided = {0};
    VEC_EACH (command, link->assignments)
        if ((*command)->provide)
            *strmap_slot(task, &provided, str_of((*command)->name)) = (void *)*command;
    VEC_EACH (top, link->layout.statements) {
        const OutputSection *output = (*top)->output;
        if (assigns_symbol(*top))
            declare(task, link, *top, &provided);
        for (size_t i = 0; output && i < output->statements.count; i++) {
            if (!assigns_symbol(output->statements.items[i]))
                continue;
            declare(task, link, output->statements.items[i], &provided);
            link->layout.assignments_may_move |=
                !script->has_sections || script->insertions.count || output->is_orphan;
        }
    }
}

// Returns a digest of what the symbols are after each assignment.
static uint64_t run_assignments(Evaluator *evaluator, const StatementVec *statements,
                                uint64_t digest) {
    VEC_EACH (at, *statements) {
        const Statement *statement = *at;
        if (statement->output) {
            evaluator->section = statement->output;
            digest = run_assignments(evaluator, &statement->output->statements, digest);
        } else if (statement->symbol) {
            eval_assign_symbol(evaluator, statement);
            const Symbol *now = &statement->symbol->latest;
            digest = digest * 1000003 + now->kind * 32U + now->type * 2U + symbol_is_late(now);
        }
    }
    return digest;
}

// An expression may use a symbol that is assigned further down, so this repeats until none changes.
static void run_dry(Task *task, Link *link, bool is_binding) {
    uint64_t previous = 0;
    for (int walks = 0; walks < MOST_WALKS && link->layout.symbols.count; walks++) {
        Evaluator evaluator = {task, link, .is_binding = is_binding};
        eval_restart(&evaluator);
        uint64_t digest = run_assignments(&evaluator, &link->layout.statements, 0);
        if (digest == previous)
            break;
        previous = digest;
    }
}

static void take_latest(const ScriptSymbol *assigned) {
    Symbol *symbol = assigned->symbol;
    symbol->kind = assigned->latest.kind;
    symbol->section = assigned->latest.section;
    symbol->value = assigned->latest.value;
    symbol->type = assigned->latest.type;
}

void bind_script_symbols(Task *task, Link *link) {
    run_dry(task, link, true);
    VEC_EACH (assigned, link->layout.symbols) {
        if (symbol_is_late(&(*assigned)->latest))
            symbol_mark((*assigned)->symbol, SYMBOL_LATE);
        else
            take_latest(*assigned);
    }
}

// An output section's ALIGN takes symbols as the dry run leaves them, and they may use ALIGNOF.
static void guess_alignments(const Layout *layout) {
    VEC_EACH (statement, layout->statements) {
        OutputSection *output = (*statement)->output;
        if (output)
            OUTPUT_EACH_MEMBER (member, output)
                output->align = max_u64(output->align, section_align(*member));
    }
}

void classify_late_symbols(Task *task, Link *link) {
    if (link->script.has_alignof)
        guess_alignments(&link->layout);
    run_dry(task, link, false);
    VEC_EACH (assigned, link->layout.symbols)
        if (symbol_is_late((*assigned)->symbol))
            take_latest(*assigned);
}

void complete_late_symbols(Task *task, Link *link) {
    VEC_EACH (at, link->layout.symbols) {
        const ScriptSymbol *assigned = *at;
        if (!symbol_is_late(assigned->symbol))
            continue;
        // The scan has decided by the kind whether the loader adds the load address.
        if (assigned->symbol->kind != assigned->latest.kind && config_is_pic(link->config))
            source_error(task, assigned->place, MSG_SCRIPT_EXPRESSION,
                         "whether %s is an address or a constant must not depend on the layout",
                         assigned->symbol->name);
        take_latest(assigned);
    }
}
