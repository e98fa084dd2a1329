// What every output must satisfy for a loader to take it. Prints nothing when all holds.
#include "dump.h"

static void require(bool holds, const char *subject, const char *rule) {
    if (!holds)
        die("dump: %s must %s", subject, rule);
}

static bool is_loaded(const Image *image, const GElf_Shdr *section) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        uint64_t inside = section->sh_addr - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || inside >= segment->p_memsz)
            continue;
        if (section->sh_type == SHT_NOBITS)
            return inside + section->sh_size <= segment->p_memsz;
        return inside + section->sh_size <= segment->p_filesz &&
               section->sh_offset == segment->p_offset + inside;
    }
    return false;
}

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
    return a_size && b_size && a < b + b_size && b < a + a_size;
}

static void check_sections(const Image *image) {
    bool linked = image->header.e_type != ET_REL;
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *section = &image->sections[i];
        const GElf_Shdr *a = &section->header;
        require(a->sh_addralign < 2 || a->sh_addr % a->sh_addralign == 0, section->name,
                "be aligned");
        require(!linked || !(a->sh_flags & SHF_ALLOC) || !a->sh_size || is_loaded(image, a),
                section->name, "lie in a LOAD segment, at its own file offset");
        for (size_t j = 1; j < i; j++) {
            const GElf_Shdr *b = &image->sections[j].header;
            require(!section->bytes || !image->sections[j].bytes ||
                        !overlap(a->sh_offset, a->sh_size, b->sh_offset, b->sh_size),
                    section->name, "not overlap another section in the file");
            require(!linked || !(a->sh_flags & b->sh_flags & SHF_ALLOC) ||
                        !overlap(a->sh_addr, a->sh_size, b->sh_addr, b->sh_size),
                    section->name, "not overlap another section in memory");
        }
    }
}

static void check_segments(const Image *image) {
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        require(segment->p_filesz <= segment->p_memsz, "a segment", "fit in its memory");
        require(!segment->p_filesz || segment->p_offset + segment->p_filesz <= image->size,
                "a segment", "lie in the file");
        require(segment->p_type != PT_LOAD || segment->p_align < 2 ||
                    (segment->p_vaddr - segment->p_offset) % segment->p_align == 0,
                "a LOAD segment", "have an address and an offset that agree");
    }
}

static void check_locals_come_first(const ImageSection *section, ImageSymbols table) {
    for (size_t i = 0; section && i < table.count; i++)
        require((GELF_ST_BIND(table.items[i].raw.st_info) == STB_LOCAL) ==
                    (i < section->header.sh_info),
                section->name, "have its locals, and only them, before sh_info");
}

static uint64_t word(const ImageSection *table, uint64_t index) {
    return image_load(table, 4 * index, 4);
}

static bool hash_finds(const ImageSection *table, const char *name, uint64_t index) {
    uint64_t buckets = word(table, 0), at = word(table, 2 + elf_hash(name) % buckets);
    for (uint64_t steps = word(table, 1); at && at != index && steps; steps--)
        at = word(table, 2 + buckets + at);
    return at == index;
}

static bool gnu_hash_finds(const ImageSection *table, const char *name, uint64_t index) {
    uint64_t hash = (uint32_t)elf_gnu_hash(name), buckets = word(table, 0), first = word(table, 1);
    uint64_t masks = word(table, 2), shift = word(table, 3), chains = 4 + 2 * masks + buckets;
    uint64_t mask = image_load(table, 16 + 8 * (hash / 64 % masks), 8);
    uint64_t at = word(table, 4 + 2 * masks + hash % buckets);
    if (!(mask >> hash % 64 & mask >> (hash >> shift) % 64 & 1) || !at)
        return false;
    while (at != index && !(word(table, chains + at - first) & 1))
        at++;
    return at == index && (word(table, chains + at - first) ^ hash) <= 1;
}

static void check_hash_tables(const Image *image) {
    const ImageSection *hash = image_section(image, ".hash");
    const ImageSection *gnu_hash = image_section(image, ".gnu.hash");
    for (size_t i = 1; i < image->dynsyms.count; i++) {
        const ImageSymbol *symbol = &image->dynsyms.items[i];
        require(!hash || hash_finds(hash, symbol->name, i), symbol->name, "be in .hash");
        require(!gnu_hash || symbol->raw.st_shndx == SHN_UNDEF ||
                    gnu_hash_finds(gnu_hash, symbol->name, i),
                symbol->name, "be in .gnu.hash");
    }
}

void check_image(const Image *image, const char *argument) {
    (void)argument;
    check_sections(image);
    check_segments(image);
    check_locals_come_first(image_section(image, ".symtab"), image->symbols);
    check_locals_come_first(image_section(image, ".dynsym"), image->dynsyms);
    check_hash_tables(image);
}
