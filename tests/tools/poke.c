// poke FILE PLACE=VALUE...: overwrites fields of an ELF file, to make damaged inputs.
#include "image.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(type, member) {#member, offsetof(type, member), sizeof(((type *)0)->member)}

typedef struct {
    const char *name;
    size_t offset, size;
} Field;

// clang-format off
static const Field fields[] = {
    {"e_class", EI_CLASS, 1}, {"e_data", EI_DATA, 1}, {"e_osabi", EI_OSABI, 1},
    {"e_abiversion", EI_ABIVERSION, 1},
    FIELD(Elf64_Ehdr, e_type), FIELD(Elf64_Ehdr, e_machine), FIELD(Elf64_Ehdr, e_version),
    FIELD(Elf64_Ehdr, e_shoff), FIELD(Elf64_Ehdr, e_flags), FIELD(Elf64_Ehdr, e_shentsize),
    FIELD(Elf64_Ehdr, e_shnum), FIELD(Elf64_Ehdr, e_shstrndx),
    FIELD(Elf64_Shdr, sh_name), FIELD(Elf64_Shdr, sh_type), FIELD(Elf64_Shdr, sh_flags),
    FIELD(Elf64_Shdr, sh_offset), FIELD(Elf64_Shdr, sh_size), FIELD(Elf64_Shdr, sh_link),
    FIELD(Elf64_Shdr, sh_info), FIELD(Elf64_Shdr, sh_addralign), FIELD(Elf64_Shdr, sh_entsize),
    FIELD(Elf64_Sym, st_name), FIELD(Elf64_Sym, st_info), FIELD(Elf64_Sym, st_other),
    FIELD(Elf64_Sym, st_shndx), FIELD(Elf64_Sym, st_value), FIELD(Elf64_Sym, st_size),
    FIELD(Elf64_Rela, r_offset), {"r_type", 8, 4}, {"r_sym", 12, 4}, FIELD(Elf64_Rela, r_addend),
    {"u8", 0, 1}, {"u16", 0, 2}, {"u32", 0, 4}, {"u64", 0, 8},
};
// clang-format on

// Cuts `text` at the last `mark` and returns what followed, or null.
static char *split(char *text, char mark) {
    char *at = strrchr(text, mark);
    if (!at)
        return NULL;
    *at = 0;
    return at + 1;
}

// The file offset of the record that holds the field. The field's prefix says what `owner` names.
static uint64_t record_at(const Image *image, char *owner, const char *field) {
    if (field[0] == 'e')
        return 0;
    if (strncmp(field, "st_", 3) == 0) {
        const ImageSection *table = image_section(image, ".symtab");
        const ImageSymbol *symbol = image_symbol(image, owner);
        if (!table || !symbol)
            die("poke: no symbol %s", owner);
        return table->header.sh_offset +
               (size_t)(symbol - image->symbols.items) * sizeof(Elf64_Sym);
    }
    const char *plus = split(owner, '+');
    uint64_t number = plus ? strtoull(plus, NULL, 0) : 0;
    if (!*owner)
        return number;
    const ImageSection *section = image_section(image, owner);
    if (!section)
        die("poke: no section %s", owner);
    if (field[0] == 's')
        return image->header.e_shoff + (size_t)(section - image->sections) * sizeof(Elf64_Shdr);
    return section->header.sh_offset + number * (field[0] == 'r' ? section->header.sh_entsize : 1);
}

int main(int argc, char **argv) {
    FILE *file = argc > 2 ? fopen(argv[1], "r+b") : NULL;
    if (!file)
        die("usage: poke FILE [OWNER:]FIELD=VALUE...");
    Image *image = NULL;
    for (int i = 2; i < argc; i++) {
        const char *text = split(argv[i], '='), *name = split(argv[i], ':');
        const Field *field = fields;
        while (field < fields + COUNT(fields) && strcmp(field->name, name ? name : argv[i]) != 0)
            field++;
        if (!text || field == fields + COUNT(fields))
            die("poke: bad place %s", argv[i]);
        // Plain offsets work in any file, such as an archive.
        if (!image && name && argv[i][0] != '+')
            image = image_open(argv[1]);
        uint64_t value = strtoull(text, NULL, 0);
        fseek(file, (long)(record_at(image, argv[i], field->name) + field->offset), SEEK_SET);
        for (size_t byte = 0; byte < field->size; byte++)
            fputc((uint8_t)(value >> 8 * byte), file);
    }
    if (image)
        image_close(image);
    return fclose(file) != 0;
}
