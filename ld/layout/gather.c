// Puts each live input section into its output section, and makes the output sections that no
// script describes.
#include "amdgpu/gpu.h"
#include "layout/passes.h"
#include "layout/plan.h"
#include "sections/match.h"
#include "sections/merge.h"

typedef struct {
    Task *task;
    Link *link;
    StatementVec orphans;
    const char *latest_name; // Neighbours mostly go to one output section, which saves the lookup.
    OutputSection *latest;
} Gatherer;

static OutputSection *new_orphan(Gatherer *gatherer, const char *name) {
    Statement *statement = plan_output(gatherer->task, gatherer->link, name);
    VEC_PUSH(gatherer->task, gatherer->orphans, statement);
    return statement->output;
}

// For --unique. Debug sections, notes and tables that are walked from end to end work only in one
// piece.
static bool may_stand_alone(const Link *link, const Section *section, const char *name) {
    static const char *const tables[] = {".eh_frame", ".init", ".fini", ".ctors", ".dtors"};
    for (size_t i = 0; i < COUNT(tables); i++)
        if (text_equal(name, tables[i]))
            return false;
    return section->flags & SHF_ALLOC && section->kind != SECTION_SYNTHETIC &&
           (section->type == SHT_PROGBITS || section->type == SHT_NOBITS) &&
           (link->config->relocatable || !section_name_is_identifier(name));
}

static OutputSection *output_for_orphan(Gatherer *gatherer, const Section *section) {
    Link *link = gatherer->link;
    const char *name = match_output_name(link, section);
    // A later link must be able to drop each of these alone.
    if (link->config->relocatable && (section->group || section->flags & SHF_LINK_ORDER))
        return new_orphan(gatherer, name);
    if (link->config->unique_orphans && may_stand_alone(link, section, name)) {
        OutputSection *output = new_orphan(gatherer, name);
        void **first = strmap_slot(gatherer->task, &link->layout.by_name, str_of(name));
        *first = *first ? *first : output;
        return output;
    }
    if (name == gatherer->latest_name)
        return gatherer->latest;
    void **slot = strmap_slot(gatherer->task, &link->layout.by_name, str_of(name));
    if (!*slot)
        *slot = new_orphan(gatherer, name);
    gatherer->latest_name = name;
    return gatherer->latest = *slot;
}

static void gather(Gatherer *gatherer, Section *section) {
    if (!section_is_live(section) || section->kind == SECTION_EH_FRAME)
        return;
    OutputSection *output;
    if (section->rule) {
        const Match *match = &gatherer->link->layout.matches.items[section->rule - 1];
        VEC_PUSH(gatherer->task, match->statement->members, section);
        output = section->output = match->output;
    } else {
        output = output_for_orphan(gatherer, section);
        plan_add_member(gatherer->task, output, section);
    }
    output->has_pieces |= section->kind == SECTION_MERGE;
    output->has_made |= section->kind == SECTION_SYNTHETIC;
}

// Without SECTIONS the orphans are the layout, and the script's commands follow them.
static void add_orphans(Task *task, Link *link, StatementVec orphans) {
    StatementVec first = link->script.has_sections ? link->layout.statements : orphans;
    VEC_EACH (statement, *(link->script.has_sections ? &orphans : &link->layout.statements))
        VEC_PUSH(task, first, *statement);
    link->layout.statements = first;
}

// The linker's own sections that may yet turn out empty are not reported.
static void report_orphans(Task *task, const Link *link, const OutputSection *output) {
    OUTPUT_EACH_MEMBER (member, output) {
        const Section *section = *member;
        if (!section->rule && (section->kind != SECTION_SYNTHETIC || section->size))
            (link->config->orphans == POLICY_ERROR ? diag_error : diag_warn)(
                task, MSG_ORPHAN_SECTION, "%s is being placed in '%s'",
                section_label(task, section), output->name);
    }
}

void gather_sections(Task *task, Link *link) {
    Gatherer gatherer = {task, link};
    VEC_EACH (section, link->commons)
        gather(&gatherer, *section);
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION (section, range)
            gather(&gatherer, section);
    // The merged metadata note stands for input sections, so it precedes the linker's tables.
    if (link->gpu->note)
        gather(&gatherer, &link->gpu->note->section);
    VEC_EACH (section, link->made_sections)
        if (!(*section)->output)
            gather(&gatherer, *section);
    add_orphans(task, link, gatherer.orphans);

    VEC_EACH (statement, link->layout.statements) {
        OutputSection *output = (*statement)->output;
        if (output && link->config->orphans > POLICY_IGNORE && link->script.has_sections)
            report_orphans(task, link, output);
    }
    VEC_EACH (name, link->script.addressed_sections) {
        OutputSection *output = strmap_get(&link->layout.by_name, str_of(*name));
        if (output)
            output->is_referenced = true;
    }
}

void group_mergeable_sections(Task *task, Link *link) {
    VEC_EACH (statement, link->layout.statements)
        if ((*statement)->output && (*statement)->output->has_pieces)
            merge_group_members(task, link, (*statement)->output);
}
