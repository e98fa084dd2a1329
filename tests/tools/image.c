// Reads an ELF file's tables through libelf.
#include "image.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

void die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fflush(stdout);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    _Exit(2);
}

static const uint8_t *inflate_section(ImageSection *section) {
    enum { ZLIB = 1, ZSTD = 2 };
    uint64_t type = image_load(section, 0, 4), size = image_load(section, 8, 8);
    const uint8_t *packed = section->bytes + sizeof(Elf64_Chdr);
    size_t packed_size = section->size - sizeof(Elf64_Chdr);
    uint8_t *plain = malloc(size + 1);
    uLongf got = size;
    if (type == ZSTD)
        got = ZSTD_decompress(plain, size, packed, packed_size);
    else if (type != ZLIB || uncompress(plain, &got, packed, packed_size) != Z_OK)
        got = ~size;
    if (got != size)
        die("%s does not inflate to its stated size", section->name);
    section->header.sh_addralign = image_load(section, 16, 8);
    section->size = size;
    return plain;
}

static void read_sections(Image *image) {
    size_t names;
    if (elf_getshdrnum(image->elf, &image->section_count) || elf_getshdrstrndx(image->elf, &names))
        die("%s", elf_errmsg(-1));
    image->sections = calloc(image->section_count + 1, sizeof(ImageSection));
    for (size_t i = 0; i < image->section_count; i++) {
        ImageSection *section = &image->sections[i];
        if (!gelf_getshdr(elf_getscn(image->elf, i), &section->header) ||
            !(section->name = elf_strptr(image->elf, names, section->header.sh_name)))
            die("section %zu: %s", i, elf_errmsg(-1));
        section->size = section->header.sh_size;
        if (!i || section->header.sh_type == SHT_NOBITS)
            continue;
        if (section->header.sh_offset > image->size ||
            section->size > image->size - section->header.sh_offset)
            die("%s lies outside the file", section->name);
        section->bytes = (const uint8_t *)image->bytes + section->header.sh_offset;
        if (section->header.sh_flags & SHF_COMPRESSED)
            section->bytes = inflate_section(section);
    }
}

static Elf_Data *data_of_type(const Image *image, uint32_t type, const GElf_Shdr **header) {
    for (size_t i = 1; i < image->section_count; i++)
        if ((*header = &image->sections[i].header)->sh_type == type)
            return elf_getdata(elf_getscn(image->elf, i), NULL);
    return NULL;
}

static ImageSymbols read_symbols(const Image *image, uint32_t type) {
    const GElf_Shdr *header;
    Elf_Data *extended = type == SHT_SYMTAB ? data_of_type(image, SHT_SYMTAB_SHNDX, &header) : NULL;
    Elf_Data *data = data_of_type(image, type, &header);
    size_t count = data ? data->d_size / sizeof(Elf64_Sym) : 0;
    ImageSymbols table = {calloc(count + 1, sizeof(ImageSymbol)), count};
    for (size_t i = 0; i < count; i++) {
        ImageSymbol *symbol = &table.items[i];
        Elf32_Word index = 0;
        if (!gelf_getsymshndx(data, extended, (int)i, &symbol->raw, &index) ||
            !(symbol->name = elf_strptr(image->elf, header->sh_link, symbol->raw.st_name)))
            die("symbol %zu: %s", i, elf_errmsg(-1));
        if (symbol->raw.st_shndx != SHN_XINDEX)
            index = symbol->raw.st_shndx < SHN_LORESERVE ? symbol->raw.st_shndx : 0;
        if (index >= image->section_count)
            die("symbol %zu names section %u", i, index);
        symbol->section = index ? &image->sections[index] : NULL;
        if (symbol->section && GELF_ST_TYPE(symbol->raw.st_info) == STT_SECTION)
            symbol->name = symbol->section->name;
    }
    return table;
}

Image *image_from(const void *bytes, size_t size) {
    Image *image = calloc(1, sizeof *image);
    image->bytes = memcpy(malloc(size + 1), bytes, size);
    image->size = size;
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->bytes, size);
    if (!gelf_getehdr(image->elf, &image->header) ||
        elf_getphdrnum(image->elf, &image->segment_count))
        die("not an ELF file");
    image->segments = calloc(image->segment_count + 1, sizeof(GElf_Phdr));
    for (size_t i = 0; i < image->segment_count; i++)
        if (!gelf_getphdr(image->elf, (int)i, &image->segments[i]))
            die("segment %zu: %s", i, elf_errmsg(-1));
    read_sections(image);
    image->symbols = read_symbols(image, SHT_SYMTAB);
    image->dynsyms = read_symbols(image, SHT_DYNSYM);
    return image;
}

Image *image_open(const char *path) {
    FILE *file = fopen(path, "rb");
    struct stat info;
    if (!file || fstat(fileno(file), &info))
        die("cannot open %s", path);
    char *bytes = malloc((size_t)info.st_size + 1);
    Image *image = image_from(bytes, fread(bytes, 1, (size_t)info.st_size, file));
    free(bytes);
    fclose(file);
    return image;
}

void image_close(Image *image) {
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].header.sh_flags & SHF_COMPRESSED)
            free((void *)image->sections[i].bytes);
    elf_end(image->elf);
    free(image->symbols.items);
    free(image->dynsyms.items);
    free(image->segments);
    free(image->sections);
    free(image->bytes);
    free(image);
}

const ImageSection *image_section(const Image *image, const char *name) {
    for (size_t i = 1; i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0)
            return &image->sections[i];
    return NULL;
}

const ImageSection *image_section_at(const Image *image, uint64_t address) {
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *section = &image->sections[i];
        if (section->header.sh_flags & SHF_ALLOC &&
            address - section->header.sh_addr < section->size)
            return section;
    }
    return NULL;
}

static const ImageSymbol *find_symbol(ImageSymbols table, const char *name) {
    // Backwards, so that a global wins over a local of the same name.
    for (size_t i = table.count; i-- > 1;)
        if (strcmp(table.items[i].name, name) == 0)
            return &table.items[i];
    return NULL;
}

const ImageSymbol *image_symbol(const Image *image, const char *name) {
    const ImageSymbol *symbol = find_symbol(image->symbols, name);
    return symbol ? symbol : find_symbol(image->dynsyms, name);
}

uint64_t image_load(const ImageSection *section, uint64_t offset, unsigned bytes) {
    if (offset > section->size || bytes > section->size - offset)
        die("%s has no %u bytes at offset %#lx", section->name, bytes, offset);
    uint64_t value = 0;
    for (unsigned i = 0; section->bytes && i < bytes; i++)
        value |= (uint64_t)section->bytes[offset + i] << 8 * i;
    return value;
}

uint64_t image_load_at(const Image *image, uint64_t address, unsigned bytes) {
    const ImageSection *section = image_section_at(image, address);
    if (!section)
        die("no section holds address %#lx", address);
    return image_load(section, address - section->header.sh_addr, bytes);
}

size_t image_reloc_count(const ImageSection *section) {
    if (section->header.sh_type == SHT_REL)
        return section->size / sizeof(Elf64_Rel);
    return section->header.sh_type == SHT_RELA ? section->size / sizeof(Elf64_Rela) : 0;
}

ImageReloc image_reloc(const Image *image, const ImageSection *section, size_t index) {
    bool explicit = section->header.sh_type == SHT_RELA;
    size_t at = index * (explicit ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel));
    ImageSymbols table = section->header.sh_flags & SHF_ALLOC ? image->dynsyms : image->symbols;
    uint64_t symbol = image_load(section, at + 12, 4);
    if (symbol && symbol >= table.count)
        die("%s names symbol %lu", section->name, symbol);
    return (ImageReloc){image_load(section, at, 8), (uint32_t)image_load(section, at + 8, 4),
                        symbol ? &table.items[symbol] : NULL,
                        explicit ? (int64_t)image_load(section, at + 16, 8) : 0};
}

bool image_dynamic_reloc_at(const Image *image, uint64_t address, ImageReloc *found) {
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *section = &image->sections[i];
        if (!(section->header.sh_flags & SHF_ALLOC))
            continue;
        for (size_t j = 0; j < image_reloc_count(section); j++)
            if ((*found = image_reloc(image, section, j)).offset == address)
                return true;
    }
    return false;
}
