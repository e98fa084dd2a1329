// A library of kernels is thousands of small objects that are mostly code. Keeping that code until
// it is written would take as much fresh memory as the output, and mapping so many files costs as
// much. So it stays on disk, and the writer reads it straight into its buffer.
#include "input/gap.h"

// Below this, a second visit to the file costs more than the memory.
enum { LEAST_GAP = 12 << 10, FIRST_READ = 256, MOST_SECTIONS = 64 };

typedef struct {
    InputFile *file;
    uint64_t least_gap;
} Attempt;

static bool is_code(const ElfSection *header) {
    return header->sh_type == SHT_PROGBITS && header->sh_flags == (SHF_ALLOC | SHF_EXECINSTR);
}

// An empty range counts if it lies within, since it would have no address.
static bool reaches_into(const Gap *gap, uint64_t offset, uint64_t size) {
    return offset < gap->offset + gap->size &&
           (offset > gap->offset || size > gap->offset - offset);
}

// Nothing has been validated. Whatever is odd is read whole, and object_parse has the word on it.
static bool choose_gap(const Elf64_Ehdr *header, const ElfSection *sections, Gap *gap) {
    for (uint32_t i = 1; i < header->e_shnum; i++)
        if (is_code(&sections[i]) && sections[i].sh_size > gap->size)
            *gap = (Gap){i, sections[i].sh_offset, sections[i].sh_size, gap->stamp};
    if (!gap->section || !range_fits(gap->offset, gap->size, header->e_shoff) ||
        gap->offset < sizeof *header)
        return false;
    for (uint32_t i = 1; i < header->e_shnum; i++)
        if (i != gap->section && sections[i].sh_type != SHT_NOBITS &&
            reaches_into(gap, sections[i].sh_offset, sections[i].sh_size))
            return false;
    return true;
}

static bool read_around(Task *task, const OpenFile *from, void *arg) {
    const Attempt *attempt = arg;
    uint64_t size = from->stamp.size;
    union {
        Elf64_Ehdr header;
        char bytes[FIRST_READ];
    } first;
    const Elf64_Ehdr *header = &first.header;
    ElfSection sections[MOST_SECTIONS];
    if (size < attempt->least_gap + FIRST_READ || !file_read_at(from, 0, &first, sizeof first) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
        header->e_shnum > MOST_SECTIONS || header->e_shstrndx >= header->e_shnum)
        return false;
    size_t table_size = header->e_shnum * sizeof *sections;
    Gap gap = {.size = attempt->least_gap, .stamp = from->stamp};
    if (!range_fits(header->e_shoff, table_size, size) ||
        !file_read_at(from, header->e_shoff, sections, table_size) ||
        !choose_gap(header, sections, &gap))
        return false;

    char *bytes = arena_alloc(task, size - gap.size, CACHE_LINE);
    uint64_t known = min_u64(sizeof first, gap.offset), end = gap.offset + gap.size;
    if (!file_read_at(from, known, bytes + known, gap.offset - known) ||
        !file_read_at(from, end, bytes + gap.offset, size - end))
        return false;
    // The headers that chose the gap are the ones to parse, even if the file is changing.
    memcpy(bytes, &first, known);
    memcpy(bytes + (header->e_shoff - gap.size), sections, table_size);
    attempt->file->bytes = (Str){bytes, size};
    attempt->file->gap = memcpy(NEW(task, Gap), &gap, sizeof gap);
    return true;
}

void gap_read_around(Task *task, const Config *config, InputFile *file) {
    Attempt attempt = {file, config->always_parallel ? 0 : LEAST_GAP};
    Str whole = file_read_or_offer(task, file->path, read_around, &attempt);
    if (!file->gap)
        file->bytes = whole;
}

// REL addends are in the code, and a kernel descriptor may be. Passes find other sections by name,
// whatever their flags, so only .text stays on disk.
void gap_close_if_needed(Task *task, InputFile *file) {
    Section *code = file->section_at[file->gap->section];
    bool is_needed = !code->is_text || (code->reloc_count && !code->has_addends);
    for (uint32_t i = file->first_global; i < file->symbol_count && !is_needed; i++)
        is_needed = ELF64_ST_TYPE(file->elf_symbols[i].st_info) == STT_OBJECT &&
                    file_symbol_section(file, i) == code;
    if (is_needed)
        section_edit(task, code);
}
