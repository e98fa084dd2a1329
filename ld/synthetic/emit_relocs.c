// Writes the relocations and groups that -r and --emit-relocs keep. A record keeps its type, and
// its offset moves with its section. A reference to an input section's symbol becomes one to the
// output section's.
#include "synthetic/emit_relocs.h"

#include "synthetic/reloc_rules.h"

typedef struct {
    const InputFile *file;
    const Group *group;
    OutputVec members;
} GroupState;

static uint32_t *output_index_of(const InputFile *file, uint32_t index) {
    if (index < file->first_global)
        return &file->output_indices[index];
    const Symbol *symbol = file->targets[index - file->first_global];
    return &symbol->file->output_indices[symbol->index];
}

// --wrap redirects references, but a group keeps its name.
static uint32_t *signature_index_of(const InputFile *file, uint32_t index) {
    if (index < file->first_global)
        return &file->output_indices[index];
    const Symbol *symbol = file_global(file, index);
    return &symbol->file->output_indices[symbol->index];
}

static void mark(uint32_t *output_index) {
    __atomic_store_n(output_index, 1, __ATOMIC_RELAXED);
}

static void prepare_file(Task *task, void *arg, size_t item) {
    InputFile *file = ((Link *)arg)->objects.items[item];
    file->output_indices = NEW_ARRAY(task, uint32_t, file->symbol_count);
}

static void mark_section(Task *task, void *arg, Section *section) {
    const Link *link = arg;
    const InputFile *file = section->file;
    if (!section_is_live(section))
        return;
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        if (reloc.symbol && !relocate_is_rebased(&reloc, referent_of(file, reloc.symbol)))
            mark(output_index_of(file, reloc.symbol));
    }
    if (section->group && link->config->relocatable) {
        uint32_t signature = file->groups[section->group - 1].signature;
        if (signature && !referent_of(file, signature).is_section)
            mark(signature_index_of(file, signature));
    }
}

void emit_mark_symbols(Task *task, Link *link) {
    link->internal->output_indices = NEW_ARRAY(task, uint32_t, link->internal->symbol_count);
    parallel_for(task, link->objects.count, link->symbol_count, prepare_file, link);
    link_for_sections(task, link, link->section_count * 100, mark_section, link);
}

// One whose place or target was dropped stays as R_AMDGPU_NONE.
static ElfReloc output_record(const Section *section, const Reloc *reloc) {
    if (!section_writes_byte(section, reloc->offset))
        return (ElfReloc){section_address(section_placed(section), 0)};
    ElfReloc record = {section_address(section, reloc->offset), reloc->row->type,
                       *output_index_of(section->file, reloc->symbol), reloc->addend};
    // In a RELA record, a checked field's implicit addend would lose its choice of sign.
    if (!section->has_addends && reloc->row->check != AMDGPU_RELOC_UNCHECKED)
        record.r_addend = (int32_t)record.r_addend;
    Referent referent = referent_of(section->file, reloc->symbol);
    if (relocate_is_rebased(reloc, referent) &&
        section_keeps(referent.section, referent.value + (uint64_t)reloc->addend)) {
        record.r_symbol = section_placed(referent.section)->output->symbol_index;
        record.r_addend = relocate_rebased_addend(referent, record.r_addend);
    } else if (reloc->symbol && (!record.r_symbol || relocate_is_rebased(reloc, referent))) {
        return (ElfReloc){record.r_offset};
    }
    return record;
}

// Unwind records and unloaded sections refer to dropped code as a matter of course.
static void check_dropped(Task *task, const Link *link, const Section *section,
                          const Reloc *reloc) {
    if (!link->config->relocatable || !(section->flags & SHF_ALLOC) ||
        text_equal(section->name, ".eh_frame") || text_after(section->name, ".gcc_except_table"))
        return;
    diag_warn(task, MSG_DISCARDED_REFERENCE, "%s: relocation refers to a discarded section: %s",
              section_place(task, section, reloc->offset),
              link_symbol_label(task, link, section->file, reloc->symbol));
    diag_note(task, "it becomes R_AMDGPU_NONE, so no later link will fill the field");
}

static void write_records(Task *task, const Link *link, const Synthetic *self, size_t part,
                          char *to) {
    const Section *section = ((const SectionVec *)self->state)->items[part];
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        ElfReloc record = output_record(section, &reloc);
        if (record.r_type != reloc.row->type)
            check_dropped(task, link, section, &reloc);
        to = mempcpy(to, &record, self->section.entsize);
    }
}

static void add_source(Task *task, SectionVec *sources, Section *section) {
    if (section && section->reloc_count && section_is_live(section))
        VEC_PUSH(task, *sources, section);
}

Synthetic *emit_relocations_of(Task *task, Link *link, const OutputSection *output) {
    SectionVec sources = {0};
    OUTPUT_EACH_MEMBER (member, output)
        add_source(task, &sources, *member);
    if (synthetic_is_placed(link->synthetic.eh_frame) &&
        link->synthetic.eh_frame->section.output == output)
        VEC_EACH (file, link->objects)
            add_source(task, &sources, (*file)->eh_frame);
    if (sources.count == 0)
        return NULL;

    // REL records can always be written as RELA, but not the reverse.
    bool has_addends = false;
    VEC_EACH (source, sources)
        has_addends |= (*source)->has_addends;
    Synthetic *made = link_new_section(
        task, link, text_printf(task, "%s%s", has_addends ? ".rela" : ".rel", output->name),
        has_addends ? SHT_RELA : SHT_REL, SHF_INFO_LINK | (output->flags & SHF_GROUP), 8);
    made->section.entsize = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    made->linked = &link->synthetic.symtab->section;
    uint64_t *offsets = RAW_ARRAY(task, uint64_t, sources.count + 1);
    for (size_t i = 0; i < sources.count; i++)
        offsets[i] = (uint64_t)sources.items[i]->reloc_count * made->section.entsize;
    sizes_to_offsets(offsets, sources.count, 0);
    SectionVec *state = NEW(task, SectionVec);
    *state = sources;
    synthetic_set_parts(made, write_records, state, offsets, sources.count);
    return made;
}

static void write_group(Task *task, const Link *link, const Synthetic *self, size_t part,
                        char *to) {
    (void)task, (void)link, (void)part;
    const GroupState *state = self->state;
    store32(to, state->group->is_comdat ? GRP_COMDAT : 0);
    VEC_EACH (member, state->members)
        store32(to += sizeof(uint32_t), (*member)->index);
}

Synthetic *emit_group(Task *task, Link *link, const InputFile *file, const Group *group) {
    OutputVec members = {0};
    for (size_t i = 0; group->is_kept && i < group->member_count; i++) {
        const Section *member = file_group_member(file, group, i);
        if (!member || !section_is_live(member))
            continue;
        OutputSection *output = section_placed(member)->output;
        VEC_PUSH(task, members, output);
        if (output->relocations)
            VEC_PUSH(task, members, output->relocations);
    }
    if (members.count == 0)
        return NULL;
    GroupState *state = NEW(task, GroupState);
    *state = (GroupState){file, group, members};
    Synthetic *made = link_new_section(task, link, ".group", SHT_GROUP, 0, sizeof(uint32_t));
    made->section.entsize = sizeof(uint32_t);
    made->section.size = (1 + members.count) * sizeof(uint32_t);
    made->linked = &link->synthetic.symtab->section;
    made->write = write_group;
    made->state = state;
    return made;
}

// The output section's symbol can stand for a section symbol if it has the same name.
static const OutputSection *signing_section(const GroupState *state) {
    Referent signature = referent_of(state->file, state->group->signature);
    if (!signature.is_section || !signature.section || !section_is_live(signature.section))
        return NULL;
    const OutputSection *output = section_placed(signature.section)->output;
    return text_equal(output->name, signature.section->name) ? output : NULL;
}

const char *emit_missing_signature(const Synthetic *made) {
    const GroupState *state = made->state;
    uint32_t signature = state->group->signature;
    if (!signature || signing_section(state))
        return NULL;
    bool is_listed = !referent_of(state->file, signature).is_section &&
                     *signature_index_of(state->file, signature);
    return is_listed ? NULL : state->group->key->name;
}

void emit_sign_group(Synthetic *made) {
    const GroupState *state = made->state;
    const OutputSection *signer =
        made->section.output->symbol_index ? made->section.output : signing_section(state);
    made->info =
        signer ? signer->symbol_index : *signature_index_of(state->file, state->group->signature);
}
