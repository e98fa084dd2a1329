// Holds the output that a link is about to write against the loaders' rules. It is written as asked
// all the same. The few warnings here concern what only a link can know.
#include "amdgpu/loader_rules.h"

static bool is_in_output(const Synthetic *table) {
    return table && section_is_live(&table->section) && table->section.size;
}

static const Section *highest_code(const Link *link) {
    const OutputSection *highest = NULL;
    VEC_EACH (it, link->layout.sections)
        if (!(~(*it)->flags & (SHF_ALLOC | SHF_EXECINSTR)) && (*it)->size &&
            (!highest || (*it)->address > highest->address))
            highest = *it;
    const Section *last = NULL;
    if (!highest)
        return NULL;
    VEC_EACH (statement, highest->statements) {
        Section *const *members = (*statement)->members.items;
        size_t count = (*statement)->members.count;
        while (count && !(members[count - 1]->size && section_has_bytes(members[count - 1])))
            count--;
        last = count ? members[count - 1] : last;
    }
    return last;
}

static void check_image(Task *task, const Link *link) {
    ImageFacts image = {
        .is_pic = config_is_pic(link->config),
        .has_rel = link->config->dynamic_rel && is_in_output(link->synthetic.rela_dyn),
        .has_relr = is_in_output(link->synthetic.relr_dyn),
        .has_dynsym = is_in_output(link->synthetic.dynsym),
        .has_symtab = is_in_output(link->synthetic.symtab),
        .has_static_relocations = link->config->emit_relocs,
        .section_count = link->layout.sections.count + 1,
        .last_code = highest_code(link),
    };
    VEC_EACH (segment, link->layout.segments)
        if ((*segment)->type == PT_LOAD)
            VEC_PUSH(task, image.segments,
                     (LoadSegment){(*segment)->address, (*segment)->memory_size});
    if (image.last_code) {
        image.last_code_end = section_address(image.last_code, image.last_code->size);
        image.last_code_output = image.last_code->output->name;
    }
    loader_check_image(task, link, &image);
}

// Each symbol is looked at once.
static void check_symbol(Task *task, const Link *link, StrMap *seen, Symbol *symbol) {
    bool is_absolute = symbol->kind == SYMBOL_ABSOLUTE;
    bool is_dropped = !is_absolute && link->config->gc_sections &&
                      !symbol_has(symbol, SYMBOL_USED | SYMBOL_EXPORTED);
    if (!loader_minds_symbol(symbol->type, symbol->binding) ||
        (symbol->type == STT_OBJECT && (symbol_becomes_local(symbol) || is_dropped)))
        return;
    void **slot = strmap_slot(task, seen, symbol_name(symbol));
    if (*slot)
        return;
    *slot = symbol;
    SymbolFacts facts = {symbol->file ? file_label(task, symbol->file) : "the command line",
                         symbol->name, symbol->type, symbol->binding, is_absolute};
    // A reference takes the type of the definition in a shared input.
    if (symbol->kind == SYMBOL_SHARED)
        facts.remedy =
            text_printf(task,
                        "link in the object that defines it, or leave %s out of the link and let "
                        "the loader find the name",
                        file_label(task, symbol->provider));
    loader_check_symbol(task, link, &facts);
}

static void check_symbols(Task *task, const Link *link) {
    StrMap seen = {0};
    // Only a symbol that is left to the loader can be at fault, and most links have none.
    for (size_t i = 0; link->import_count && i < link->symbolic_relocs.count; i++)
        VEC_EACH (reloc, link->symbolic_relocs.items[i])
            if (reloc->global && !symbol_is_defined(reloc->global))
                check_symbol(task, link, &seen, reloc->global);
    VEC_EACH (it, link->gpu->sectionless_objects)
        if (config_is_pic(link->config) && (*it)->type == STT_OBJECT &&
            (!symbol_is_defined(*it) || (*it)->kind == SYMBOL_ABSOLUTE))
            check_symbol(task, link, &seen, *it);
}

// Runtimes look for the metadata in PT_NOTE segments, or in sections of the type SHT_NOTE.
static void check_note_place(Task *task, const Link *link) {
    const OutputSection *output =
        link->gpu->metadata_section ? link->gpu->metadata_section->output : NULL;
    if (!output || output->type == SHT_NOTE)
        return;
    diag_warn(task, MSG_MISSING_METADATA,
              "the metadata is in section %s, which is not a note, so runtimes may not find it",
              output->name);
    diag_note(task, "give notes an output section of their own: .note : { *(.note) }");
}

static const char *hiding_remedy(const Link *link, const Symbol *symbol) {
    if (symbol_visibility(symbol) == STV_HIDDEN || symbol_visibility(symbol) == STV_INTERNAL)
        return "give the kernel default or protected visibility";
    if (symbol_becomes_local(symbol))
        return "list both the kernel and its .kd in the version script, or do not exclude its "
               "archive";
    return link->config->shared ? "export it" : "link with -shared or --export-dynamic";
}

static bool is_visible(const Link *link, const Symbol *symbol) {
    return !symbol_becomes_local(symbol) &&
           (!config_is_pic(link->config) || symbol_has(symbol, SYMBOL_EXPORTED));
}

static NameFacts name_facts(const Link *link, const Symbol *symbol) {
    if (!symbol || symbol->kind != SYMBOL_DEFINED || is_visible(link, symbol))
        return (NameFacts){EXPORTED};
    return (NameFacts){symbol_becomes_local(symbol) ? MADE_LOCAL : NOT_EXPORTED,
                       hiding_remedy(link, symbol)};
}

// `section` may be null, or left out.
static PartFacts part_facts(const Section *section, uint64_t offset) {
    if (!section || !section_keeps(section, offset))
        return (PartFacts){0};
    const OutputSection *output = section_placed(section)->output;
    bool is_loaded = !output || (output->load && output->type != SHT_NOBITS);
    return (PartFacts){section_address(section, offset), is_loaded ? NULL : output->name};
}

// Code does not refer to its descriptor, so --gc-sections takes one that is not exported itself.
static void check_left_out(Task *task, const Link *link, const Kernel *kernel) {
    const Symbol *entry = symbol_table_find(&link->symbols, kernel_name(kernel));
    if (!entry || entry->kind != SYMBOL_DEFINED || !section_has_address(entry->section) ||
        !is_visible(link, entry))
        return;
    diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
              "%s: kernel '%s' is in the output but '%s' is not, so no loader can launch it",
              file_label(task, kernel->file), kernel_label(task, link, kernel),
              link_name_label(task, link, kernel->global->name));
    diag_note(task, "%s",
              section_state(kernel->section) == SECTION_UNREACHED
                  ? hiding_remedy(link, kernel->global)
                  : text_printf(task, "do not discard %s", kernel->section->name));
}

static void check_kernel(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    const Kernel *kernel = &link->gpu->kernels.items[item];
    if (!kernel_is_live(kernel)) {
        check_left_out(task, link, kernel);
        return;
    }
    KernelFacts facts = {
        .descriptor_name = name_facts(link, kernel->global),
        .entry_name = name_facts(link, symbol_table_find(&link->symbols, kernel_name(kernel))),
        .descriptor = part_facts(kernel->section, kernel->offset),
        .code = part_facts(kernel->code, kernel->code_offset),
        .may_exceed_workgroup = kernel->is_recounted,
    };
    loader_check_kernel(task, link, kernel, &facts);
}

// ELF's rules make a linked code object a shared library, but no GPU loader reads DT_NEEDED. One
// without kernels may be there on purpose, to vouch for names that the host will define.
static void check_linked_input(Task *task, const Link *link, const InputFile *file) {
    bool has_kernels = false;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++)
        has_kernels |= is_descriptor_symbol(&file->elf_symbols[i], file_symbol_name(file, i));
    if (!has_kernels && link->objects.count)
        return;
    diag_warn(
        task, MSG_LINKED_INPUT,
        "%s is a code object that is linked already, so none of its code goes into the output",
        file_label(task, file));
    diag_note(task, "give the objects that it was made from; -r joins objects into one that can be "
                    "linked again");
}

void check_loadable(Task *task, Link *link) {
    if (link->target.os_abi != ELFOSABI_AMDGPU_HSA || link->config->binary_output)
        return;
    VEC_EACH (file, link->shared_objects)
        check_linked_input(task, link, *file);
    check_image(task, link);
    check_symbols(task, link);
    size_t count = link->gpu->kernels.count;
    if (count)
        check_note_place(task, link);
    parallel_for(task, count, 300 * count, check_kernel, link);
}
