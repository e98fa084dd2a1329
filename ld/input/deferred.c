// Reads an object without its large sections of code and debug information.
//
// A library is thousands of objects that are mostly such sections. Keeping them until they are
// written would take as much fresh memory as the inputs have, and mapping so many files costs more
// than reading them. So they stay on disk, and the writer or the merge of strings reads each
// straight into a buffer that is in the cache. A pass that wants to look at one earlier gets it
// from section_bytes, like any other section.
#include "input/deferred.h"

enum { FIRST_READ = 256, MOST_DEFERRED = 8 }; // Each is checked against every section.

typedef struct {
    InputFile *file;
    uint64_t least_size;
} Attempt;

// Unloaded bytes that the linker only passes on are, in practice, DWARF.
static bool may_stay_on_disk(const ElfSection *header) {
    return header->sh_type == SHT_PROGBITS &&
           (header->sh_flags == (SHF_ALLOC | SHF_EXECINSTR) ||
            !(header->sh_flags & ~(uint64_t)(SHF_MERGE | SHF_STRINGS)));
}

// An empty range counts if it lies within, since it would have no address.
static bool reaches_into(const ElfSection *inner, const ElfSection *outer) {
    return inner->sh_offset < outer->sh_offset + outer->sh_size &&
           (inner->sh_offset > outer->sh_offset ||
            inner->sh_size > outer->sh_offset - inner->sh_offset);
}

// Nothing has been validated yet. A section that looks odd is read, so that object_parse can say
// what is wrong with it. Returns how many it has chosen, in the order of their offsets.
static size_t choose_holes(const Elf64_Ehdr *header, const ElfSection *sections,
                           uint64_t least_size, Hole *holes) {
    size_t count = 0;
    uint64_t end = sizeof *header;
    for (uint32_t i = 1; i < header->e_shnum && count < MOST_DEFERRED; i++) {
        const ElfSection *section = &sections[i];
        if (section->sh_size <= least_size || !may_stay_on_disk(section) ||
            section->sh_offset < end ||
            !range_fits(section->sh_offset, section->sh_size, header->e_shoff))
            continue;
        for (uint32_t k = 1; k < header->e_shnum; k++)
            if (k != i && sections[k].sh_type != SHT_NOBITS && reaches_into(&sections[k], section))
                return count;
        holes[count++] = (Hole){i, section->sh_offset, section->sh_size};
        end = section->sh_offset + section->sh_size;
    }
    return count;
}

// Reads bytes [start, end) of the file, less those that `first` has. Returns the end of the copy.
static char *read_between(const OpenFile *from, const char *first, uint64_t start, uint64_t end,
                          char *to) {
    uint64_t known = start < FIRST_READ ? min_u64(FIRST_READ, end) - start : 0;
    if (known)
        memcpy(to, first + start, known);
    return file_read_at(from, start + known, to + known, end - start - known) ? to + (end - start)
                                                                              : NULL;
}

// The headers that chose the holes are the ones to parse, even if the file is changing.
static bool read_around(Task *task, const OpenFile *from, void *arg) {
    const Attempt *attempt = arg;
    uint64_t size = from->stamp.size;
    union {
        Elf64_Ehdr header;
        char bytes[FIRST_READ];
    } first;
    const Elf64_Ehdr *header = &first.header;
    if (size < attempt->least_size + FIRST_READ || !file_read_at(from, 0, &first, sizeof first) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_type != ET_REL ||
        header->e_machine != EM_AMDGPU || header->e_shstrndx >= header->e_shnum)
        return false;
    size_t table_size = header->e_shnum * sizeof(ElfSection);
    if (!range_fits(header->e_shoff, table_size, size))
        return false;
    ElfSection *sections = arena_scratch(task, table_size);
    Hole holes[MOST_DEFERRED];
    size_t count = file_read_at(from, header->e_shoff, sections, table_size)
                       ? choose_holes(header, sections, attempt->least_size, holes)
                       : 0;
    if (!count)
        return false;

    uint64_t kept = size, at = 0;
    for (size_t i = 0; i < count; i++)
        kept -= holes[i].size;
    char *bytes = file_room(task, from, kept), *to = bytes;
    for (size_t i = 0; to && i <= count; i++) {
        to = read_between(from, first.bytes, at, i < count ? holes[i].offset : header->e_shoff, to);
        at = i < count ? holes[i].offset + holes[i].size : header->e_shoff + table_size;
    }
    if (!to || !read_between(from, first.bytes, at, size, mempcpy(to, sections, table_size)))
        return false;
    Deferred *deferred =
        arena_alloc(task, sizeof *deferred + count * sizeof *holes, _Alignof(Deferred));
    *deferred = (Deferred){from->stamp, count};
    memcpy(deferred->holes, holes, count * sizeof *holes);
    attempt->file->bytes = (Str){bytes, size};
    attempt->file->deferred = deferred;
    return true;
}

void deferred_read(Task *task, InputFile *file, uint64_t least_size) {
    Str whole = file_read_or_offer(task, file->path, read_around, &(Attempt){file, least_size});
    if (!file->deferred)
        file->bytes = whole;
}
