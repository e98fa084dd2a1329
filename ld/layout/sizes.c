// Has the linker's own sections work out their sizes, in the order in which they depend on each
// other, and numbers the output sections.
#include "layout/passes.h"
#include "layout/plan.h"
#include "synthetic/build_id.h"
#include "synthetic/dynamic.h"
#include "synthetic/dynrel.h"
#include "synthetic/dynsym.h"
#include "synthetic/emit_relocs.h"
#include "synthetic/symtab.h"

void size_sections(Task *task, Link *link) {
    if (link->synthetic.build_id)
        size_build_id(task, link);
    if (link->is_dynamic) {
        Buffer strings = dynamic_strings(task, link);
        size_dynamic_symbols(task, link, &strings);
        size_dynamic_relocations(task, link);
    }
}

// An output section of its own for a table that no script can name.
static OutputSection *add_table(Task *task, Link *link, Synthetic *made) {
    Statement *statement = plan_output(task, link, made->section.name);
    plan_add_member(task, statement->output, &made->section);
    plan_describe(task, link, statement->output);
    VEC_PUSH(task, link->layout.statements, statement);
    return statement->output;
}

static void add_relocation_sections(Task *task, Link *link) {
    OutputVec sections = {0};
    VEC_EACH (output, link->layout.sections) {
        VEC_PUSH(task, sections, *output);
        Synthetic *made = emit_relocations_of(task, link, *output);
        if (!made)
            continue;
        (*output)->relocations = add_table(task, link, made);
        (*output)->relocations->info_section = *output;
        VEC_PUSH(task, sections, (*output)->relocations);
    }
    link->layout.sections = sections;
}

// A group's header must come before its members'.
static SectionVec add_group_sections(Task *task, Link *link) {
    OutputVec sections = {0};
    SectionVec groups = {0};
    VEC_EACH (file, link->objects) {
        for (size_t i = 0; i < (*file)->group_count; i++) {
            Synthetic *made = emit_group(task, link, *file, &(*file)->groups[i]);
            if (made) {
                VEC_PUSH(task, groups, &made->section);
                VEC_PUSH(task, sections, add_table(task, link, made));
            }
        }
    }
    VEC_EACH (output, link->layout.sections)
        VEC_PUSH(task, sections, *output);
    link->layout.sections = sections;
    return groups;
}

static void add_extended_indices(Task *task, Link *link) {
    Synthetic *made = link_new_section(task, link, ".symtab_shndx", SHT_SYMTAB_SHNDX, 0, 4);
    made->section.entsize = sizeof(uint32_t);
    made->linked = &link->synthetic.symtab->section;
    link->synthetic.symtab_shndx = made;
    VEC_PUSH(task, link->layout.sections, add_table(task, link, made));
}

static void number_and_name(Task *task, Link *link) {
    Buffer names = {0};
    VEC_RESERVE(task, names, 256);
    VEC_PUSH(task, names, '\0');
    uint32_t index = 0;
    VEC_EACH (output, link->layout.sections) {
        (*output)->index = ++index;
        (*output)->name_offset = (uint32_t)names.count;
        buffer_add(task, &names, (*output)->name, strlen((*output)->name) + 1);
    }
    if (names.count > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, "the names of the sections need more than 4 GiB");
    section_set_bytes(&link->synthetic.shstrtab->section, names.items, names.count);
}

void size_tables(Task *task, Link *link) {
    const Synthetics *made = &link->synthetic;
    SectionVec groups = {0};
    if (config_keeps_relocations(link->config)) {
        emit_mark_symbols(task, link);
        add_relocation_sections(task, link);
    }
    if (link->config->relocatable)
        groups = add_group_sections(task, link);
    if (synthetic_is_placed(made->symtab) && link->layout.sections.count >= SHN_LORESERVE)
        add_extended_indices(task, link);
    number_and_name(task, link);

    if (synthetic_is_placed(made->symtab))
        size_symbol_table(task, link);
    VEC_EACH (group, groups)
        emit_sign_group((Synthetic *)*group);
    if (synthetic_is_placed(made->dynamic))
        size_dynamic(task, link);
}
