// The script's commands become steps. With no script this makes nothing at all.
#include "layout/plan.h"

#include "layout/passes.h"

enum { DEFAULT_PAGE_SIZE = 4096 };

typedef struct {
    Task *task;
    Link *link;
    StrMap provided; // By name: the PROVIDE that takes effect.
} Planner;

static Step *new_step(Task *task, StepKind kind, const Command *command) {
    Step *step = NEW(task, Step);
    step->kind = kind;
    step->command = command;
    return step;
}

static void name_output(Link *link, OutputSection *output, const char *name) {
    output->name = name;
    output->type = SHT_PROGBITS;
    output->align = 1;
    output->anchor = (Section){.file = link->internal, .name = name, .output = output};
}

Step *plan_output(Task *task, Link *link, const char *name) {
    Step *step = new_step(task, STEP_OUTPUT, NULL);
    step->output = NEW(task, OutputSection);
    name_output(link, step->output, name);
    step->output->is_orphan = true;
    return step;
}

void plan_add_member(Task *task, OutputSection *output, Section *section) {
    StepVec *steps = &output->steps;
    if (!steps->count || steps->items[steps->count - 1]->kind != STEP_MEMBERS ||
        steps->items[steps->count - 1]->command)
        VEC_PUSH(task, *steps, new_step(task, STEP_MEMBERS, NULL));
    VEC_PUSH(task, steps->items[steps->count - 1]->members, section);
    section->output = output;
}

// Whether it is just bytes, or the lack of them, to whoever reads the output.
static bool mixes_with_data(uint32_t type) {
    return type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_NOTE ||
           type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
}

static void merge_type(Task *task, OutputSection *output, const Section *member) {
    if (output->type == member->type || (output->has_fixed_type && output->type == SHT_NOBITS))
        return;
    if (!output->has_members && !output->has_fixed_type) {
        output->type = member->type;
        return;
    }
    if (output->has_fixed_type || !mixes_with_data(output->type) ||
        !mixes_with_data(member->type)) {
        diag_error(task, MSG_SECTION_TYPE, "section type mismatch for %s", member->name);
        diag_note(task, "%s has type 0x%x", section_label(task, member), member->type);
        diag_note(task, "output section %s has type 0x%x", output->name, output->type);
    }
    output->type = SHT_PROGBITS;
}

// Whether a later link may cut all of it into entries, as it would each member.
static bool is_all_entries(const OutputSection *output) {
    VEC_EACH (step, output->steps) {
        if ((*step)->kind != STEP_MEMBERS)
            return false;
        VEC_EACH (member, (*step)->members)
            if (((*member)->flags ^ output->flags) & (SHF_MERGE | SHF_STRINGS))
                return false;
    }
    return true;
}

void plan_describe(Task *task, const Link *link, OutputSection *output) {
    OUTPUT_EACH_MEMBER (member, output) {
        merge_type(task, output, *member);
        if (!output->has_members || output->entsize != (*member)->entsize)
            output->entsize = output->has_members ? 0 : (*member)->entsize;
        output->flags |= (*member)->flags;
        output->align = max_u64(output->align, section_align(*member));
        output->has_members = true;
    }
    if (!link->config->relocatable)
        output->flags &= ~(uint32_t)SHF_GROUP;
    else if (output->flags & SHF_MERGE && !is_all_entries(output))
        output->entsize = 0;
    if (output->spec && output->spec->not_allocated)
        output->flags &= ~(uint32_t)SHF_ALLOC;
}

static Step *plan_assignment(const Planner *planner, const Command *command) {
    Step *step = new_step(planner->task, STEP_ASSIGN, command);
    if (command->name &&
        (!command->provide || strmap_get(&planner->provided, str_of(command->name)) == command))
        step->symbol = symbol_table_find(&planner->link->symbols, str_of(command->name));
    return step;
}

// Patterns that do not sort share a step, so that their sections stay in input order together.
static void plan_rule(const Planner *planner, OutputSection *output, const Command *command) {
    Step *step = NULL;
    VEC_EACH (pattern, command->rule->patterns) {
        if (!step || pattern->outer_sort != SORT_DEFAULT ||
            pattern[-1].outer_sort != SORT_DEFAULT) {
            step = new_step(planner->task, STEP_MEMBERS, command);
            VEC_PUSH(planner->task, output->steps, step);
        }
        VEC_PUSH(planner->task, planner->link->layout.matches,
                 (Match){command->rule, pattern, output, step});
    }
}

static Step *plan_simple(const Planner *planner, const Command *command) {
    if (command->kind == COMMAND_ASSIGN)
        return plan_assignment(planner, command);
    return new_step(planner->task, command->kind == COMMAND_DATA ? STEP_DATA : STEP_ASSERT,
                    command);
}

static Step *plan_spec(const Planner *planner, const OutputSpec *spec) {
    Step *step = plan_output(planner->task, planner->link, spec->name);
    OutputSection *output = step->output;
    output->spec = spec;
    output->phdrs = spec->phdrs;
    VEC_EACH (command, spec->commands) {
        if (command->kind == COMMAND_INPUT)
            plan_rule(planner, output, command);
        else
            VEC_PUSH(planner->task, output->steps, plan_simple(planner, command));
    }
    return step;
}

// OVERWRITE_SECTIONS match first. Each takes the place of its namesake, or else is an orphan.
static void plan_commands(const Planner *planner) {
    Task *task = planner->task;
    Link *link = planner->link;
    StrMap overwrites = {0};
    StepVec unplaced = {0};
    VEC_EACH (spec, link->script.overwrites) {
        Step *step = plan_spec(planner, *spec);
        *strmap_slot(task, &overwrites, str_of((*spec)->name)) = step;
        VEC_PUSH(task, unplaced, step);
    }
    VEC_EACH (command, link->script.commands) {
        if (command->kind != COMMAND_OUTPUT) {
            VEC_PUSH(task, link->layout.steps, plan_simple(planner, command));
            continue;
        }
        Step *step = strmap_get(&overwrites, str_of(command->output->name));
        if (!step || !step->output->is_orphan)
            step = plan_spec(planner, command->output);
        step->command = command;
        step->output->is_orphan = false;
        VEC_PUSH(task, link->layout.steps, step);
    }
    VEC_EACH (step, unplaced)
        if ((*step)->output->is_orphan)
            VEC_PUSH(task, link->layout.steps, *step);
}

void plan_layout(Task *task, Link *link) {
    const Config *config = link->config;
    Layout *layout = &link->layout;

    uint64_t common =
        config->common_page_size.is_set ? config->common_page_size.value : DEFAULT_PAGE_SIZE;
    layout->page_size =
        config->max_page_size.is_set ? config->max_page_size.value : DEFAULT_PAGE_SIZE;
    layout->page_size = config_is_paged(config) ? layout->page_size : 1;
    layout->common_page_size = min_u64(common, layout->page_size);
    name_output(link, &layout->headers, "");
    layout->headers.flags = SHF_ALLOC;
    layout->headers.index = 1; // A symbol here is an address, so it must name some section.

    VEC_EACH (start, config->section_starts)
        *strmap_slot(task, &layout->starts, str_of(start->name)) = start;

    Planner planner = {task, link};
    VEC_EACH (command, link->assignments)
        if ((*command)->provide)
            *strmap_slot(task, &planner.provided, str_of((*command)->name)) = (void *)*command;
    plan_commands(&planner);
    VEC_EACH (spec, link->script.regions)
        VEC_PUSH(task, layout->regions, (Region){spec});
}
