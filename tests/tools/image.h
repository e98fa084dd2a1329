// An ELF file as the tests see it. Anything unreadable ends the program with status 2.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { SECTION_LDS = 0xff00 };

typedef struct {
    const char *name;
    GElf_Shdr header;
    const uint8_t *bytes; // Null for NOBITS. Like the size and alignment, as after inflating.
    uint64_t size;
} ImageSection;

typedef struct {
    const char *name;
    GElf_Sym raw;
    const ImageSection *section; // Null if undefined, absolute, common or LDS.
} ImageSymbol;

typedef struct {
    ImageSymbol *items;
    size_t count;
} ImageSymbols;

typedef struct {
    uint64_t offset;
    uint32_t type;
    const ImageSymbol *symbol; // Null for index 0.
    int64_t addend;            // 0 in a REL record.
} ImageReloc;

typedef struct {
    Elf *elf;
    char *bytes;
    size_t size;
    GElf_Ehdr header;
    ImageSection *sections;
    size_t section_count;
    GElf_Phdr *segments;
    size_t segment_count;
    ImageSymbols symbols, dynsyms;
} Image;

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Both copy the bytes.
Image *image_open(const char *path);
Image *image_from(const void *bytes, size_t size);
void image_close(Image *image);

// These return null if there is none.
const ImageSection *image_section(const Image *image, const char *name);
const ImageSection *image_section_at(const Image *image, uint64_t address);
const ImageSymbol *image_symbol(const Image *image, const char *name);

uint64_t image_load(const ImageSection *section, uint64_t offset, unsigned bytes);
uint64_t image_load_at(const Image *image, uint64_t address, unsigned bytes);

// The count is 0 for a section of another type.
size_t image_reloc_count(const ImageSection *section);
ImageReloc image_reloc(const Image *image, const ImageSection *section, size_t index);
bool image_dynamic_reloc_at(const Image *image, uint64_t address, ImageReloc *found);
