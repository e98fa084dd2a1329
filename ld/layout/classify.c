// A dry walk over the script, before any address is known.
#include "layout/eval.h"
#include "layout/passes.h"
#include "symbols/export.h"

// ADDR and LOADADDR need their section to exist, even if it is empty.
static void keep_named_sections(const Layout *layout, const Expr *expr) {
    if (!expr)
        return;
    OutputSection *output = expr->kind == EXPR_ADDR || expr->kind == EXPR_LOADADDR
                                ? strmap_get(&layout->by_name, str_of(expr->name))
                                : NULL;
    if (output)
        output->is_referenced = true;
    for (size_t i = 0; i < COUNT(expr->args); i++)
        keep_named_sections(layout, expr->args[i]);
}

// Returns a digest of what the symbols are, in order.
static uint64_t walk(Evaluator *evaluator, const StepVec *steps, uint64_t digest) {
    const Layout *layout = &evaluator->link->layout;
    VEC_EACH (at, *steps) {
        const Step *step = *at;
        if (step->output && step->output->spec) {
            keep_named_sections(layout, step->output->spec->address);
            keep_named_sections(layout, step->output->spec->load_address);
            evaluator->section = step->output;
            digest = walk(evaluator, &step->output->steps, digest);
        } else if (step->command) {
            keep_named_sections(layout, step->command->value);
        }
        if (step->symbol) {
            eval_assign_symbol(evaluator, step);
            digest = digest * 1000003 + step->symbol->kind * 16U + step->symbol->type;
        }
    }
    return digest;
}

static bool is_computed(const Expr *expr) {
    return expr && expr->kind != EXPR_NUMBER;
}

// An output section's ALIGN takes symbols as this walk leaves them, and they may come from ALIGNOF.
static void guess_alignments(const Layout *layout) {
    bool is_needed = false;
    VEC_EACH (step, layout->steps) {
        const OutputSpec *spec = (*step)->output ? (*step)->output->spec : NULL;
        is_needed |= spec && (is_computed(spec->align) || is_computed(spec->subalign));
    }
    VEC_EACH (step, layout->steps) {
        OutputSection *output = (*step)->output;
        if (!output || !is_needed)
            continue;
        OUTPUT_EACH_MEMBER (member, output)
            output->align = max_u64(output->align, section_align(*member));
    }
}

void classify_script_symbols(Task *task, Link *link) {
    if (!link->script.commands.count && !link->script.overwrites.count)
        return;
    guess_alignments(&link->layout);
    uint64_t previous = 0;
    for (int walks = 0; walks < MOST_WALKS; walks++) {
        Evaluator evaluator = {task, link};
        eval_restart(&evaluator);
        uint64_t digest = walk(&evaluator, &link->layout.steps, 0);
        if (digest == previous)
            break;
        previous = digest;
    }
    VEC_EACH (command, link->assignments)
        export_symbol(link, symbol_table_find(&link->symbols, str_of((*command)->name)));
}
