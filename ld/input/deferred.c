// Reads an object without its largest section of code.
//
// A library of kernels is thousands of small objects that are mostly code. Keeping that code until
// it is written would take as much fresh memory as the output, and mapping so many files costs as
// much. So it stays on disk, and the writer reads it straight into its buffer. A pass that wants to
// look at it earlier gets it from section_bytes, like any other section.
#include "input/deferred.h"

enum { FIRST_READ = 256, MOST_SECTIONS = 64 };

typedef struct {
    InputFile *file;
    uint64_t least_size;
} Attempt;

static bool is_code(const ElfSection *header) {
    return header->sh_type == SHT_PROGBITS && header->sh_flags == (SHF_ALLOC | SHF_EXECINSTR);
}

// An empty range counts if it lies within, since it would have no address.
static bool reaches_into(const DeferredCode *code, uint64_t offset, uint64_t size) {
    return offset < code->offset + code->size &&
           (offset > code->offset || size > code->offset - offset);
}

// Nothing has been validated yet. A file that looks odd is read whole, so that object_parse can say
// what is wrong with it.
static bool choose_code(const Elf64_Ehdr *header, const ElfSection *sections, DeferredCode *code) {
    for (uint32_t i = 1; i < header->e_shnum; i++)
        if (is_code(&sections[i]) && sections[i].sh_size > code->size)
            *code = (DeferredCode){i, sections[i].sh_offset, sections[i].sh_size, code->stamp};
    if (!code->section || !range_fits(code->offset, code->size, header->e_shoff) ||
        code->offset < sizeof *header)
        return false;
    for (uint32_t i = 1; i < header->e_shnum; i++)
        if (i != code->section && sections[i].sh_type != SHT_NOBITS &&
            reaches_into(code, sections[i].sh_offset, sections[i].sh_size))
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
    if (size < attempt->least_size + FIRST_READ || !file_read_at(from, 0, &first, sizeof first) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
        header->e_machine != EM_AMDGPU || header->e_shnum > MOST_SECTIONS ||
        header->e_shstrndx >= header->e_shnum)
        return false;
    size_t table_size = header->e_shnum * sizeof *sections;
    DeferredCode code = {.size = attempt->least_size, .stamp = from->stamp};
    if (!range_fits(header->e_shoff, table_size, size) ||
        !file_read_at(from, header->e_shoff, sections, table_size) ||
        !choose_code(header, sections, &code))
        return false;

    char *bytes = arena_alloc(task, size - code.size, CACHE_LINE);
    uint64_t known = min_u64(sizeof first, code.offset), end = code.offset + code.size;
    if (!file_read_at(from, known, bytes + known, code.offset - known) ||
        !file_read_at(from, end, bytes + code.offset, size - end))
        return false;
    // The headers that chose the code are the ones to parse, even if the file is changing.
    memcpy(bytes, &first, known);
    memcpy(bytes + (header->e_shoff - code.size), sections, table_size);
    attempt->file->bytes = (Str){bytes, size};
    attempt->file->deferred = memcpy(NEW(task, DeferredCode), &code, sizeof code);
    return true;
}

void deferred_read(Task *task, InputFile *file, uint64_t least_size) {
    Str whole = file_read_or_offer(task, file->path, read_around, &(Attempt){file, least_size});
    if (!file->deferred)
        file->bytes = whole;
}
