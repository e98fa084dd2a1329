// Turns the script's commands into the layout's statements and output sections, and works out an
// output section's type and flags from its members.
#include "layout/plan.h"

#include "layout/passes.h"

enum { DEFAULT_PAGE_SIZE = 4096 };

static Statement *new_statement(Task *task, StatementKind kind, const Command *command) {
    Statement *statement = NEW(task, Statement);
    statement->kind = kind;
    statement->command = command;
    return statement;
}

static void name_output(Link *link, OutputSection *output, const char *name) {
    output->name = name;
    output->type = SHT_PROGBITS;
    output->align = 1;
    output->anchor = (Section){.file = link->internal, .name = name, .output = output};
}

Statement *plan_output(Task *task, Link *link, const char *name) {
    Statement *statement = new_statement(task, STATEMENT_OUTPUT, NULL);
    statement->output = NEW(task, OutputSection);
    name_output(link, statement->output, name);
    statement->output->is_orphan = true;
    return statement;
}

void plan_add_member(Task *task, OutputSection *output, Section *section) {
    StatementVec *statements = &output->statements;
    if (!statements->count || statements->items[statements->count - 1]->kind != STATEMENT_MEMBERS ||
        statements->items[statements->count - 1]->command)
        VEC_PUSH(task, *statements, new_statement(task, STATEMENT_MEMBERS, NULL));
    VEC_PUSH(task, statements->items[statements->count - 1]->members, section);
    section->output = output;
}

// Whether sections of this type may share an output section with plain data, which then is
// PROGBITS.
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

// Under -r: whether all of the output section is mergeable, so that a later link may still cut it
// into strings or constants.
static bool is_all_entries(const OutputSection *output) {
    VEC_EACH (statement, output->statements) {
        if ((*statement)->kind != STATEMENT_MEMBERS)
            return false;
        VEC_EACH (member, (*statement)->members)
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

// Patterns that do not sort share a statement, so that their sections stay in input order together.
static void plan_rule(Task *task, Link *link, OutputSection *output, const Command *command) {
    Statement *statement = NULL;
    VEC_EACH (pattern, command->rule->patterns) {
        if (!statement || pattern->outer_sort != SORT_DEFAULT ||
            pattern[-1].outer_sort != SORT_DEFAULT) {
            statement = new_statement(task, STATEMENT_MEMBERS, command);
            VEC_PUSH(task, output->statements, statement);
        }
        VEC_PUSH(task, link->layout.matches, (Match){command->rule, pattern, output, statement});
    }
}

static Statement *plan_simple(Task *task, const Command *command) {
    static const StatementKind kinds[] = {[COMMAND_ASSIGN] = STATEMENT_ASSIGN,
                                          [COMMAND_ASSERT] = STATEMENT_ASSERT,
                                          [COMMAND_DATA] = STATEMENT_DATA};
    return new_statement(task, kinds[command->kind], command);
}

static Statement *plan_spec(Task *task, Link *link, const OutputSpec *spec) {
    Statement *statement = plan_output(task, link, spec->name);
    OutputSection *output = statement->output;
    output->spec = spec;
    output->phdrs = spec->phdrs;
    VEC_EACH (command, spec->commands) {
        if (command->kind == COMMAND_INPUT)
            plan_rule(task, link, output, command);
        else
            VEC_PUSH(task, output->statements, plan_simple(task, command));
    }
    return statement;
}

static void add_output(Task *task, Link *link, Statement *statement, const Command *command) {
    statement->command = command;
    statement->output->is_orphan = false;
    VEC_PUSH(task, link->layout.statements, statement);
}

// OVERWRITE_SECTIONS match first. Each takes the place of its namesake, or else is an orphan.
static void plan_commands(Task *task, Link *link) {
    StrMap overwrites = {0};
    StatementVec unplaced = {0};
    VEC_EACH (spec, link->script.overwrites) {
        Statement *statement = plan_spec(task, link, *spec);
        if (!output_is_discard(statement->output)) // Every /DISCARD/ holds.
            *strmap_slot(task, &overwrites, str_of((*spec)->name)) = statement;
        VEC_PUSH(task, unplaced, statement);
    }
    VEC_EACH (command, link->script.commands) {
        if (command->kind != COMMAND_OUTPUT) {
            VEC_PUSH(task, link->layout.statements, plan_simple(task, command));
            continue;
        }
        Statement *statement = strmap_get(&overwrites, str_of(command->output->name));
        OutputSection *overwrite =
            statement && statement->output->is_orphan ? statement->output : NULL;
        if (overwrite)
            add_output(task, link, statement, command);
        if (overwrite && overwrite->spec->constraint == ONLY_ALWAYS)
            continue;
        statement = plan_spec(task, link, command->output);
        add_output(task, link, statement, command);
        if (overwrite)
            overwrite->fallback = statement->output;
    }
    VEC_EACH (statement, unplaced)
        if ((*statement)->output->is_orphan)
            VEC_PUSH(task, link->layout.statements, *statement);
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
    layout->headers.index = 1; // Symbols in the headers are addresses, so they need some st_shndx.

    VEC_EACH (start, config->section_starts)
        *strmap_slot(task, &layout->starts, str_of(start->name)) = start;

    plan_commands(task, link);
    VEC_EACH (spec, link->script.regions)
        VEC_PUSH(task, layout->regions, (Region){spec, .needs_layout = true});
}
