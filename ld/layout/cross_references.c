// Checks NOCROSSREFS and NOCROSSREFS_TO: that no relocation leads from one of the listed output
// sections to another. Overlays need this, since only one of them is in memory at a time.
#include "layout/passes.h"

// An output section's part in one command.
typedef struct {
    const NoCrossRefs *command;
    bool is_source, is_target; // Of the references that the command forbids.
} Role;

typedef VEC(Role) RoleVec; // In the order of the commands.

typedef struct {
    const Link *link;
    const RoleVec **roles; // By output section index; null for one that no command lists.
} Check;

static const NoCrossRefs *forbidding_command(const RoleVec *from, const RoleVec *to) {
    for (size_t i = 0, k = 0; from && to && i < from->count && k < to->count;) {
        const Role *source = &from->items[i], *target = &to->items[k];
        if (source->command == target->command && source->is_source && target->is_target)
            return source->command;
        i += source->command <= target->command;
        k += source->command >= target->command;
    }
    return NULL;
}

static void check_section(Task *task, void *arg, Section *section) {
    const Check *check = arg;
    const OutputSection *from = section->output, *allowed = NULL;
    if (!from || !section_is_live(section) || !check->roles[from->index])
        return;
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        const Section *target = referent_of(section->file, reloc.symbol).section;
        const OutputSection *to = target ? section_placed(target)->output : NULL;
        if (!to || to == from || to == allowed || to == &check->link->layout.headers)
            continue;
        const NoCrossRefs *command =
            forbidding_command(check->roles[from->index], check->roles[to->index]);
        if (!command) {
            allowed = to;
            continue;
        }
        diag_error(task, MSG_CROSS_REFERENCE,
                   "%s: prohibited cross reference from '%s' to '%s' in '%s'",
                   section_place(task, section, reloc.offset), from->name,
                   link_symbol_label(task, check->link, section->file, reloc.symbol), to->name);
        diag_note(task, "%s: NOCROSSREFS%s forbids it", source_place_label(task, command->place),
                  command->only_to_first ? "_TO" : "");
    }
}

static void add_role(Task *task, StrMap *by_name, const NoCrossRefs *command, size_t position) {
    void **slot = strmap_slot(task, by_name, str_of(command->sections.items[position]));
    RoleVec *roles = *slot = *slot ? *slot : NEW(task, RoleVec);
    if (!roles->count || roles->items[roles->count - 1].command != command)
        VEC_PUSH(task, *roles, (Role){command});
    Role *role = &roles->items[roles->count - 1];
    role->is_source |= !command->only_to_first || position > 0;
    role->is_target |= !command->only_to_first || position == 0;
}

void check_cross_references(Task *task, Link *link) {
    if (!link->script.no_cross_refs.count)
        return;
    StrMap by_name = {0};
    VEC_EACH (command, link->script.no_cross_refs)
        for (size_t i = 0; i < command->sections.count; i++)
            add_role(task, &by_name, command, i);
    Check check = {link, NEW_ARRAY(task, const RoleVec *, link->layout.sections.count + 1)};
    VEC_EACH (output, link->layout.sections)
        check.roles[(*output)->index] = strmap_get(&by_name, str_of((*output)->name));
    link_for_sections(task, link, 10 * (link->section_count + link->loaded_reloc_count),
                      check_section, &check);
}
