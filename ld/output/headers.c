// Makes the ELF header, the program headers and the section headers. A count that does not fit the
// ELF header goes into the first section header.
#include "output/headers.h"

static uint32_t names_index(const Link *link) {
    return link->synthetic.shstrtab->section.output->index;
}

Str headers_of_file(Task *task, const Link *link) {
    const Config *config = link->config;
    const Layout *layout = &link->layout;
    size_t sections = layout->sections.count + 1, segments = layout->segments.count;
    Elf64_Ehdr *header = arena_alloc(task, layout_header_size(layout), _Alignof(Elf64_Ehdr));
    *header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                    link->target.os_abi, link->target.abi_version},
        .e_type = config->relocatable     ? ET_REL
                  : config_is_pic(config) ? ET_DYN
                                          : ET_EXEC,
        .e_machine = EM_AMDGPU,
        .e_version = EV_CURRENT,
        .e_entry = layout->entry,
        .e_phoff = segments ? sizeof(Elf64_Ehdr) : 0,
        .e_shoff = layout->section_table_offset,
        .e_flags = link->target.flags,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = segments ? sizeof(Elf64_Phdr) : 0,
        .e_phnum = (uint16_t)min_u64(segments, PN_XNUM),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = sections < SHN_LORESERVE ? (uint16_t)sections : 0,
        .e_shstrndx = names_index(link) < SHN_LORESERVE ? (uint16_t)names_index(link) : SHN_XINDEX,
    };
    Elf64_Phdr *next = (Elf64_Phdr *)(header + 1);
    VEC_EACH (at, layout->segments) {
        const Segment *segment = *at;
        *next++ = (Elf64_Phdr){segment->type,        segment->flags,        segment->offset,
                               segment->address,     segment->load_address, segment->file_size,
                               segment->memory_size, segment->align};
    }
    return (Str){(const char *)header, layout_header_size(layout)};
}

static Elf64_Shdr header_of(const OutputSection *output) {
    Elf64_Shdr header = {.sh_name = output->name_offset,
                         .sh_type = output->type,
                         .sh_flags = output->flags,
                         .sh_addr = output->address,
                         .sh_offset = output->offset,
                         .sh_size = output->size,
                         .sh_addralign = output->align,
                         .sh_entsize = output->entsize};
    const Section *first = output_first_member(output);
    const Synthetic *made =
        first && first->kind == SECTION_SYNTHETIC ? (const Synthetic *)first : NULL;
    const Section *linked = made ? made->linked : first ? section_described(first) : NULL;
    if (linked && section_placed(linked)->output)
        header.sh_link = section_placed(linked)->output->index;
    header.sh_info = output->info_section ? output->info_section->index : made ? made->info : 0;
    return header;
}

Str headers_of_sections(Task *task, const Link *link) {
    const Layout *layout = &link->layout;
    size_t count = layout->sections.count + 1;
    Elf64_Shdr *headers = RAW_ARRAY(task, Elf64_Shdr, count);
    headers[0] = (Elf64_Shdr){
        .sh_size = count < SHN_LORESERVE ? 0 : count,
        .sh_link = names_index(link) < SHN_LORESERVE ? 0 : names_index(link),
        .sh_info = layout->segments.count < PN_XNUM ? 0 : (uint32_t)layout->segments.count};
    VEC_EACH (output, layout->sections)
        headers[(*output)->index] = header_of(*output);
    return (Str){(const char *)headers, count * sizeof *headers};
}
