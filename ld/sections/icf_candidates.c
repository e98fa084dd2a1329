// Chooses the sections that --icf may fold.
//
// A section may be folded if it is read-only, and no program that compares addresses can tell it
// from its twin. The passes that add up registers and LDS treat a folded function as if it still
// had its own code, so twins may have different records. Twin kernels share their code, but each
// keeps its descriptor, which those passes go on to change.
#include "sections/icf_candidates.h"

#include "target/descriptor.h"

typedef struct {
    const Link *link;
    atomic_bool *is_unique; // By section ordinal.
} Marks;

static void keep_unique(Marks *marks, const Section *section) {
    if (section_is_input(section))
        atomic_store_explicit(&marks->is_unique[section->ordinal], true, memory_order_relaxed);
}

// --icf=all lets functions share an address, but not data.
static void keep_address(Marks *marks, const Section *section) {
    if (section && (marks->link->config->icf == ICF_SAFE || !(section->flags & SHF_EXECINSTR)))
        keep_unique(marks, section);
}

// A tool that reorders symbols clears sh_link, which makes the table stale.
static bool has_address_table(const InputFile *file) {
    return file->address_significance && file->address_significance->sh_link != 0;
}

// The table lists symbol indices in ULEB128.
static void read_address_table(Task *task, Marks *marks, const InputFile *file) {
    const ElfSection *header = file->address_significance;
    bool is_valid = range_fits(header->sh_offset, header->sh_size, file->bytes.size);
    uint64_t index = 0, shift = 0;
    for (uint64_t i = 0; is_valid && i < header->sh_size; i++) {
        uint8_t byte = (uint8_t)file_bytes_at(file, header->sh_offset)[i];
        index |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        is_valid = index < file->symbol_count && shift < 64;
        if (is_valid && byte < 0x80) {
            keep_address(marks, referent_of(file, (uint32_t)index).section);
            index = shift = 0;
        }
    }
    if (!is_valid || shift)
        diag_fail(task, MSG_BAD_OBJECT, "%s: .llvm_addrsig is not a list of symbol indices",
                  file_label(task, file));
}

// A profiler or a debugger names a kernel by the address of its code, so only --icf=all folds that.
static void keep_kernels(Task *task, Marks *marks, const Section *descriptors) {
    keep_unique(marks, descriptors);
    for (uint32_t i = 0; i < descriptors->reloc_count; i++) {
        Reloc reloc = section_reloc(task, descriptors, i);
        const Section *target = referent_of(descriptors->file, reloc.symbol).section;
        keep_address(marks, target);
    }
}

static void mark_file(Task *task, void *arg, size_t item) {
    Marks *marks = arg;
    const InputFile *file = marks->link->objects.items[item];
    bool *has_descriptors = NEW_ARRAY(task, bool, file->header_count);
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Referent referent = referent_of(file, i);
        if (!has_address_table(file) ||
            (referent.global && symbol_has(referent.global, SYMBOL_EXPORTED)))
            keep_address(marks, referent.section);
        const Section *own = file_symbol_section(file, i);
        // The code of a version 2 kernel starts with its descriptor.
        if (own && ELF64_ST_TYPE(file->elf_symbols[i].st_info) == STT_AMDGPU_HSA_KERNEL)
            keep_unique(marks, own);
        if (own && is_descriptor_symbol(&file->elf_symbols[i], file_symbol_name(file, i)))
            has_descriptors[own->index] = true;
    }
    if (has_address_table(file))
        read_address_table(task, marks, file);

    const Section *end = file->sections + file->section_count;
    // Exception tables may differ for functions whose code is the same.
    bool has_exception_tables = false;
    for (const Section *section = file->sections; section < end; section++)
        has_exception_tables |=
            !section->is_text && section_name_has_stem(section->name, ".gcc_except_table");
    for (const Section *section = file->sections; section < end; section++) {
        if (has_descriptors[section->index] && section_is_live(section))
            keep_kernels(task, marks, section);
        if (has_exception_tables && (section->flags & SHF_EXECINSTR))
            keep_unique(marks, section);
    }
}

static void keep_named(Task *task, Marks *marks, const char *name) {
    const Symbol *symbol = symbol_table_find(&marks->link->symbols, str_of(name));
    if (symbol && symbol->kind == SYMBOL_DEFINED)
        keep_unique(marks, symbol->section);
    else
        diag_warn(task, MSG_KEEP_UNIQUE, "could not find symbol %s to keep unique", name);
}

static bool is_foldable(const Section *section) {
    if (!section_is_live(section) || section->kind != SECTION_PLAIN ||
        section->type != SHT_PROGBITS || section->size == 0 ||
        (section->flags & (SHF_ALLOC | SHF_LINK_ORDER)) != SHF_ALLOC)
        return false;
    if (section->flags & SHF_WRITE)
        return section_name_has_stem(section->name, ".data.rel.ro");
    // These are run or walked from one end to the other, so each member counts.
    return !text_equal(section->name, ".init") && !text_equal(section->name, ".fini") &&
           !section_name_is_identifier(section->name);
}

SectionVec icf_candidates(Task *task, const Link *link) {
    Marks marks = {link, NEW_ARRAY(task, atomic_bool, link->section_count)};
    parallel_for(task, link->objects.count, 30 * link->symbol_count, mark_file, &marks);
    VEC_EACH (name, link->config->keep_unique)
        keep_named(task, &marks, *name);

    SectionVec candidates = {0};
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION (section, range)
            if (!marks.is_unique[section->ordinal] && is_foldable(section))
                VEC_PUSH(task, candidates, section);
    return candidates;
}
