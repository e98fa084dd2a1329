// Settles the list of output sections: the type and flags of each, which empty ones are dropped,
// their order, and the program headers and memory regions that they inherit from their neighbours.
#include "layout/eval.h"
#include "layout/passes.h"
#include "layout/plan.h"
#include "layout/rank.h"

// Takes out the linker's own sections that have stayed empty. Returns the first of them, or null.
static const Section *drop_empty_tables(OutputSection *output) {
    const Section *dropped = NULL;
    VEC_EACH (statement, output->statements) {
        size_t kept = 0;
        VEC_EACH (member, (*statement)->members) {
            Section *section = *member;
            if (section->kind == SECTION_SYNTHETIC && section->size == 0 &&
                !((const Synthetic *)section)->keep_if_empty) {
                section->output = NULL;
                dropped = dropped ? dropped : section;
            } else {
                (*statement)->members.items[kept++] = section;
            }
        }
        (*statement)->members.count = kept;
    }
    return dropped;
}

static void apply_spec(Evaluator *evaluator, OutputSection *output) {
    const OutputSpec *spec = output->spec;
    if (spec->type) {
        output->type = (uint32_t)eval(evaluator, spec->type).number;
        output->has_fixed_type = true;
    }
    if (spec->subalign) {
        uint8_t align_log2 = (uint8_t)__builtin_ctzll(eval_alignment(evaluator, spec->subalign));
        OUTPUT_EACH_MEMBER (member, output)
            (*member)->align_log2 = align_log2;
    }
}

static bool has_statement(const OutputSection *output, StatementKind kind) {
    VEC_EACH (statement, output->statements)
        if ((*statement)->kind == kind &&
            (kind != STATEMENT_ASSIGN || (*statement)->symbol || !(*statement)->command->name))
            return true;
    return false;
}

static void describe(Task *task, void *arg, size_t item) {
    Link *link = arg;
    OutputSection *output = link->layout.statements.items[item]->output;
    if (!output)
        return;
    const Section *dropped = output->has_made ? drop_empty_tables(output) : NULL;
    output->align = 1; // Replaces the guess of classify_late_symbols.
    plan_describe(task, link, output);
    // An empty .bss or .got still says what kind of section the script means.
    if (dropped && !output->has_members && !output->is_orphan) {
        output->flags = dropped->flags;
        if (dropped->type == SHT_NOBITS && !output->has_fixed_type)
            output->type = SHT_NOBITS;
    }
    if (output->type == SHT_NOBITS && !output->has_fixed_type &&
        has_statement(output, STATEMENT_DATA))
        output->type = SHT_PROGBITS;
}

// An expression may ask about any other section, so none is evaluated in the parallel loop.
static void describe_all(Task *task, Link *link) {
    const StatementVec *statements = &link->layout.statements;
    Evaluator evaluator = {task, link, .reports = true};
    VEC_EACH (statement, *statements)
        if ((*statement)->output && (*statement)->output->spec)
            apply_spec(&evaluator, (*statement)->output);
    parallel_for(task, statements->count, link->section_count * 5, describe, link);
    VEC_EACH (statement, *statements) {
        OutputSection *output = (*statement)->output;
        if (output && output->spec && output->spec->align)
            output->align = max_u64(output->align, eval_alignment(&evaluator, output->spec->align));
    }
}

// This cannot be part of `describe`: a rank depends on which output section holds the GOT, and that
// loop may take an empty GOT away on another thread.
static void rank_statement(Task *task, void *arg, size_t item) {
    (void)task;
    Link *link = arg;
    OutputSection *output = link->layout.statements.items[item]->output;
    if (output)
        rank_output(link, output);
}

static size_t position_of(const StatementVec *statements, const char *name) {
    size_t at = 0;
    while (at < statements->count && !(statements->items[at]->output &&
                                       text_equal(statements->items[at]->output->name, name)))
        at++;
    return at;
}

static void apply_insertion(Task *task, StatementVec *statements, const Insertion *insertion) {
    StatementVec moving = {0};
    VEC_EACH (name, insertion->names) {
        size_t at = position_of(statements, *name);
        // An orphan may have the name of a section that ONLY_IF_RO or ONLY_IF_RW left out.
        if (at == statements->count || statements->items[at]->output->is_orphan)
            continue;
        VEC_PUSH(task, moving, statements->items[at]);
        memmove(statements->items + at, statements->items + at + 1,
                (--statements->count - at) * sizeof(Statement *));
    }
    size_t where = position_of(statements, insertion->where);
    if (where == statements->count)
        source_fail(task, insertion->place, MSG_SCRIPT_INSERT,
                    "unable to insert %s %s: the layout has no such section",
                    insertion->after ? "after" : "before", insertion->where);
    where += insertion->after;
    memmove(statements->items + where + moving.count, statements->items + where,
            (statements->count - where) * sizeof(Statement *));
    VEC_EACH (statement, moving)
        statements->items[where++] = *statement;
    statements->count += moving.count;
}

static bool is_only_padding(const Link *link, const OutputSection *output) {
    const Synthetic *padding = link->synthetic.relro_padding;
    return padding && padding->section.output == output && !output->spec &&
           output->statements.count == 1 && output->statements.items[0]->members.count == 1;
}

static bool is_needless(const Link *link, const OutputSection *output, bool follows_relro) {
    if (is_only_padding(link, output))
        return !follows_relro;
    if (output->spec && output->spec->overlay == output->spec)
        return false; // Even an empty overlay moves dot.
    return !output->has_members && !output->is_referenced &&
           !has_statement(output, STATEMENT_ASSIGN) && !has_statement(output, STATEMENT_DATA) &&
           !has_statement(output, STATEMENT_ASSERT);
}

// An empty section's address is never used, but a name in it that nothing defines is a mistake.
static void check_unused_address(Task *task, Link *link, const OutputSection *output) {
    if (!output->spec || !output->spec->address)
        return;
    Evaluator evaluator = {task, link, .section = &link->layout.headers};
    eval(&evaluator, output->spec->address);
    if (evaluator.undefined)
        script_warn_ignored(
            task, evaluator.undefined->place,
            text_printf(
                task, "symbol not found: %s; it is the address of %s, which is empty and left out",
                evaluator.undefined->name, output->name));
}

// A section that only holds symbols takes the flags of the one before, and so shares its segment.
// Program headers carry on from section to section, through dropped ones too.
static void drop_needless(Task *task, Link *link) {
    StatementVec *statements = &link->layout.statements;
    uint32_t flags = SHF_ALLOC;
    TextVec phdrs = {0};
    bool follows_relro = false;
    size_t kept = 0;
    VEC_EACH (statement, *statements) {
        OutputSection *output = (*statement)->output;
        if (output &&
            (output->has_members || (output->flags && !is_needless(link, output, follows_relro))))
            flags = output->flags;
        if (output && !output->has_members) {
            bool is_loaded = !(output->spec && output->spec->not_allocated);
            output->flags = flags & (SHF_WRITE | (is_loaded ? SHF_ALLOC : 0));
            rank_output(link, output);
        }
        if (output && !output->is_orphan) {
            phdrs = output->phdrs.count ? output->phdrs : phdrs;
            output->phdrs = output->flags & SHF_ALLOC ? phdrs : output->phdrs;
        }
        if (output && is_needless(link, output, follows_relro)) {
            check_unused_address(task, link, output);
            output->is_dropped = true;
            OUTPUT_EACH_MEMBER (member, output)
                (*member)->output = NULL;
            continue;
        }
        follows_relro |= output && output->is_relro;
        statements->items[kept++] = *statement;
    }
    statements->count = kept;
}

static Region *named_region(Task *task, const Link *link, const OutputSection *output,
                            const char *name) {
    Region *region = eval_region(link, name);
    if (!region)
        source_error(task, output->spec->place, MSG_SCRIPT_REGION,
                     "memory region '%s' not declared", name);
    return region;
}

static bool fits_region(const RegionSpec *spec, uint32_t flags) {
    if (flags & spec->negative_flags || ~flags & spec->negative_inverted_flags)
        return false;
    return flags & spec->flags || ~flags & spec->inverted_flags;
}

// An orphan stays in the region that the section before it named.
static void assign_regions(Task *task, const Link *link) {
    Region *named = NULL;
    VEC_EACH (at, link->layout.sections) {
        OutputSection *output = *at;
        const OutputSpec *spec = output->spec;
        if (!(output->flags & SHF_ALLOC)) {
            if (spec && spec->region && output->has_members)
                script_warn_ignored(
                    task, spec->place,
                    text_printf(
                        task, "ignoring memory region assignment for non-allocatable section '%s'",
                        output->name));
            named = NULL;
            continue;
        }
        if (spec && spec->load_region)
            output->load_region = named_region(task, link, output, spec->load_region);
        if (spec && spec->region)
            named = named_region(task, link, output, spec->region);
        else if (!output->is_orphan)
            named = NULL;
        output->region = named;
        VEC_EACH (region, link->layout.regions)
            if (!output->region && fits_region(region->spec, output->flags))
                output->region = region;
        if (!output->region && link->layout.regions.count) {
            diag_error(task, MSG_SCRIPT_REGION, "no memory region specified for section '%s'",
                       output->name);
            diag_note(task, "name one with >REGION, or give a region attributes that fit it");
        }
    }
}

void order_sections(Task *task, Link *link) {
    Layout *layout = &link->layout;
    describe_all(task, link);
    parallel_for(task, layout->statements.count, layout->statements.count * 30, rank_statement,
                 link);
    bool is_final = !link->config->relocatable;
    if (is_final && !link->script.has_sections)
        rank_sort_all(link);
    VEC_EACH (insertion, link->script.insertions)
        apply_insertion(task, &layout->statements, insertion);
    drop_needless(task, link);
    if (is_final && link->script.has_sections)
        rank_place_orphans(task, link);
    VEC_RESERVE(task, layout->sections, layout->statements.count);
    VEC_EACH (statement, layout->statements)
        if ((*statement)->output)
            VEC_PUSH(task, layout->sections, (*statement)->output);
    assign_regions(task, link);
}
