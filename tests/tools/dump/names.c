// Turns numbers into names, so that expected text survives a change of layout.
#include "dump.h"

#include <fnmatch.h>

void print_name(const Name *names, uint64_t value) {
    while (names->name && names->value != value)
        names++;
    if (names->name)
        fputs(names->name, stdout);
    else
        printf("%#lx", value);
}

void print_reloc_type(uint32_t type) {
    // clang-format off
    static const Name names[] = {
        {0, "NONE"}, {1, "ABS32_LO"}, {2, "ABS32_HI"}, {3, "ABS64"}, {4, "REL32"}, {5, "REL64"},
        {6, "ABS32"}, {7, "GOTPCREL"}, {8, "GOTPCREL32_LO"}, {9, "GOTPCREL32_HI"},
        {10, "REL32_LO"}, {11, "REL32_HI"}, {13, "RELATIVE64"}, {14, "REL16"}, {0}};
    // clang-format on
    print_name(names, type);
}

void print_offset(int64_t offset) {
    if (offset)
        printf("%c%#lx", offset < 0 ? '-' : '+', offset < 0 ? -(uint64_t)offset : (uint64_t)offset);
}

void print_quoted(const uint8_t *bytes, size_t size) {
    putchar('"');
    for (size_t i = 0; i < size; i++)
        printf(bytes[i] < ' ' || bytes[i] > '~' || strchr("\"\\", bytes[i]) ? "\\x%02x" : "%c",
               bytes[i]);
    putchar('"');
}

// Among aliases the choice must not depend on the order of the table.
static bool is_better(const ImageSymbol *a, const ImageSymbol *b) {
    if (a->raw.st_value != b->raw.st_value)
        return a->raw.st_value > b->raw.st_value;
    if (a->raw.st_size != b->raw.st_size)
        return a->raw.st_size > b->raw.st_size;
    if ((a->name[0] == '_') != (b->name[0] == '_'))
        return b->name[0] == '_';
    return strcmp(a->name, b->name) < 0;
}

const ImageSymbol *symbol_near(const Image *image, const ImageSection *section, uint64_t address) {
    ImageSymbols table = image->symbols.count ? image->symbols : image->dynsyms;
    const ImageSymbol *best = NULL;
    for (size_t i = 1; i < table.count; i++) {
        const ImageSymbol *symbol = &table.items[i];
        if (symbol->section == section && GELF_ST_TYPE(symbol->raw.st_info) != STT_SECTION &&
            symbol->name[0] && symbol->raw.st_value <= address &&
            (!best || is_better(symbol, best)))
            best = symbol;
    }
    bool beyond = best && best->raw.st_size && address - best->raw.st_value >= best->raw.st_size;
    return beyond ? NULL : best;
}

void print_place(const Image *image, const ImageSection *section, uint64_t address) {
    const ImageSymbol *symbol = symbol_near(image, section, address);
    fputs(symbol ? symbol->name : section->name, stdout);
    print_offset((int64_t)(address - (symbol ? symbol->raw.st_value : section->header.sh_addr)));
}

void print_address(const Image *image, uint64_t address) {
    const ImageSection *section = image_section_at(image, address);
    if (!section) // One past the end is a fair thing to point at.
        section = image_section_at(image, address - 1);
    if (section)
        print_place(image, section, address);
    else
        printf("%#lx", address);
}

void print_pointer(const Image *image, uint64_t address) {
    ImageReloc reloc;
    if (image_dynamic_reloc_at(image, address, &reloc)) {
        print_reloc_type(reloc.type);
        putchar(' ');
        if (reloc.symbol) {
            fputs(reloc.symbol->name, stdout);
            print_offset(reloc.addend);
        } else {
            print_address(image, (uint64_t)reloc.addend);
        }
    } else if (image->header.e_type == ET_EXEC) {
        print_address(image, image_load_at(image, address, 8));
    } else { // The file moves, so a field without a relocation is only a number.
        printf("%#lx", image_load_at(image, address, 8));
    }
}

bool matches(const char *patterns, const char *name) {
    if (!patterns)
        return true;
    char *list = strdup(patterns), *rest = list;
    bool found = false;
    for (const char *pattern; !found && (pattern = strsep(&rest, ","));)
        found = fnmatch(pattern, name, 0) == 0;
    free(list);
    return found;
}
