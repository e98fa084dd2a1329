// A section goes where its rule says. An orphan goes to the output section of its name, less any
// suffix that only -ffunction-sections and the like gave it.
#include "layout/passes.h"
#include "layout/plan.h"
#include "layout/sort.h"
#include "sections/merge.h"
#include "symbols/reserved.h"

// A longer stem comes before any that starts it.
static const char *const stems[] = {
    ".text.hot",   ".text.unknown", ".text.unlikely", ".text.startup", ".text.exit",
    ".text.split", ".text",         ".rodata",        ".data.rel.ro",  ".data",
    ".bss.rel.ro", ".bss",          ".init_array",    ".fini_array",   ".gcc_except_table",
    ".ctors",      ".dtors",
};

enum { LOOK_AHEAD = 12 };
enum { TEXT_PREFIXES = 6 }; // The stems before .text, for -z keep-text-section-prefix.

typedef struct {
    Task *task;
    Link *link;
    StepVec orphans;
    OutputSection *by_stem[COUNT(stems)];
} Gatherer;

static OutputSection *new_orphan(Gatherer *gatherer, const char *name) {
    Step *step = plan_output(gatherer->task, gatherer->link, name);
    VEC_PUSH(gatherer->task, gatherer->orphans, step);
    return step->output;
}

static OutputSection *output_named(Gatherer *gatherer, const char *name) {
    void **slot = strmap_slot(gatherer->task, &gatherer->link->layout.by_name, str_of(name));
    if (!*slot)
        *slot = new_orphan(gatherer, name);
    return *slot;
}

static OutputSection *output_of_stem(Gatherer *gatherer, size_t stem) {
    if (!gatherer->by_stem[stem])
        gatherer->by_stem[stem] = output_named(gatherer, stems[stem]);
    return gatherer->by_stem[stem];
}

static OutputSection *output_for_orphan(Gatherer *gatherer, const Section *section) {
    const Link *link = gatherer->link;
    const char *name = section->name;
    // A later link must be able to drop each of these alone.
    if (link->config->relocatable && (section->group || section->flags & SHF_LINK_ORDER))
        return new_orphan(gatherer, name);
    bool uses_stems = !link->config->relocatable && !link->script.has_sections;
    size_t first = link->config->keep_text_section_prefix ? 0 : TEXT_PREFIXES;
    if (uses_stems && section->is_text && first == TEXT_PREFIXES)
        return output_of_stem(gatherer, TEXT_PREFIXES);
    if (text_equal(name, "COMMON") && !link->config->relocatable)
        name = ".bss";
    for (size_t i = first; uses_stems && name[0] == '.' && i < COUNT(stems); i++)
        if (name[1] == stems[i][1] && section_name_has_stem(name, stems[i]))
            return output_of_stem(gatherer, i);
    return output_named(gatherer, name);
}

static void gather(Gatherer *gatherer, Section *section) {
    if (!section_is_live(section) || section->kind == SECTION_EH_FRAME)
        return;
    OutputSection *output;
    if (section->rule) {
        const Match *match = &gatherer->link->layout.matches.items[section->rule - 1];
        VEC_PUSH(gatherer->task, match->step->members, section);
        output = section->output = match->output;
    } else {
        output = output_for_orphan(gatherer, section);
        plan_add_member(gatherer->task, output, section);
    }
    output->has_pieces |= section->kind == SECTION_MERGE;
    output->has_made |= section->kind == SECTION_SYNTHETIC;
}

// Leaves out /DISCARD/ and sections whose constraint failed, and indexes the rest.
static void index_script_outputs(Task *task, Layout *layout) {
    size_t kept = 0;
    VEC_EACH (step, layout->steps) {
        OutputSection *output = (*step)->output;
        if (output && (output->is_dropped || output_is_discard(output)))
            continue;
        layout->steps.items[kept++] = *step;
        void **first = output ? strmap_slot(task, &layout->by_name, str_of(output->name)) : NULL;
        if (first && !*first)
            *first = output;
    }
    layout->steps.count = kept;
}

// Without SECTIONS the orphans are the layout, and the script's commands follow them.
static void add_orphans(Task *task, Link *link, StepVec orphans) {
    StepVec first = link->script.has_sections ? link->layout.steps : orphans;
    VEC_EACH (step, *(link->script.has_sections ? &orphans : &link->layout.steps))
        VEC_PUSH(task, first, *step);
    link->layout.steps = first;
}

// The linker's own sections that may yet turn out empty are let off.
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
    index_script_outputs(task, &link->layout);
    VEC_EACH (section, link->commons)
        gather(&gatherer, *section);
    VEC_EACH (range, link->section_ranges) {
        RANGE_EACH_SECTION(section, range) {
            // Names lie elsewhere than sections, and each would be a cache miss.
            if (range->file->sections + range->end - section > LOOK_AHEAD &&
                !section[LOOK_AHEAD].is_text)
                prefetch(section[LOOK_AHEAD].name);
            gather(&gatherer, section);
        }
    }
    VEC_EACH (section, link->made_sections)
        gather(&gatherer, *section);
    add_orphans(task, link, gatherer.orphans);
    sort_members(task, link);

    VEC_EACH (step, link->layout.steps) {
        OutputSection *output = (*step)->output;
        if (!output)
            continue;
        if (link->config->orphans > POLICY_IGNORE && link->script.has_sections)
            report_orphans(task, link, output);
        if (output->has_pieces)
            merge_group_members(task, link, output);
        if (!link->config->relocatable)
            reserved_declare_bounds(task, link, output);
    }
}
