// Follows each relocated field of an input object into the output, and says where it leads.
#include "dump.h"

typedef enum { SKIP, HIGH_HALF, NUMBER, POINTER, DISTANCE, BRANCH, SLOT } Reading;

// Indexed by relocation type.
static const struct {
    Reading reading;
    unsigned bytes;
} readings[] = {
    [1] = {NUMBER, 4},    [2] = {HIGH_HALF, 4}, [3] = {POINTER, 8},    [4] = {DISTANCE, 4},
    [5] = {DISTANCE, 8},  [6] = {NUMBER, 4},    [7] = {SLOT, 4},       [8] = {SLOT, 4},
    [9] = {HIGH_HALF, 4}, [10] = {DISTANCE, 4}, [11] = {HIGH_HALF, 4}, [14] = {BRANCH, 2},
};

static uint64_t widen(uint64_t value, unsigned bytes) {
    return (uint64_t)((int64_t)(value << (64 - 8 * bytes)) >> (64 - 8 * bytes));
}

static bool is_to_string(ImageReloc reloc) {
    return reloc.symbol && reloc.symbol->section &&
           reloc.symbol->section->header.sh_flags & SHF_STRINGS;
}

// An addend may carry a field past its symbol, so count from the symbol that was meant.
static void print_target(const Image *output, const Image *input, ImageReloc reloc, uint64_t to) {
    const ImageSymbol *meant = reloc.symbol;
    bool by_section = meant && GELF_ST_TYPE(meant->raw.st_info) == STT_SECTION;
    if (is_to_string(reloc)) {
        int64_t addend = by_section ? 0 : reloc.addend;
        uint64_t start = to - (uint64_t)addend, size = 0;
        while (image_load_at(output, start + size, 1))
            size++;
        const ImageSection *section = image_section_at(output, start);
        print_quoted(section->bytes + (start - section->header.sh_addr), size);
        print_offset(addend);
        return;
    }
    if (by_section)
        meant = symbol_near(input, meant->section, (uint64_t)reloc.addend);
    if (meant && (meant = image_symbol(output, meant->name))) {
        fputs(meant->name, stdout);
        print_offset((int64_t)(to - meant->raw.st_value));
    } else {
        print_address(output, to);
    }
}

static void print_field(const Image *output, const Image *input, ImageReloc reloc, uint64_t at) {
    unsigned bytes = readings[reloc.type].bytes;
    uint64_t value = image_load_at(output, at, bytes);
    ImageReloc dynamic;
    switch (readings[reloc.type].reading) {
    case POINTER:
        if (!is_to_string(reloc))
            print_pointer(output, at);
        else if (image_dynamic_reloc_at(output, at, &dynamic))
            print_target(output, input, reloc, (uint64_t)dynamic.addend);
        else
            print_target(output, input, reloc, value);
        break;
    case NUMBER:
        print_target(output, input, reloc, value);
        break;
    case DISTANCE:
        print_target(output, input, reloc, at + widen(value, bytes));
        break;
    case BRANCH:
        print_target(output, input, reloc, at + 4 + 4 * widen(value, bytes));
        break;
    case SLOT:
        fputs("slot ", stdout);
        print_pointer(output, at + widen(value, bytes) - (uint64_t)reloc.addend);
        break;
    default:
        printf("%08lx", value);
    }
}

// A field is found through the symbol before it, so fields without one are left out.
static void show_section(const Image *output, const Image *input, const ImageSection *records) {
    const ImageSection *section = &input->sections[records->header.sh_info];
    for (size_t i = 0; i < image_reloc_count(records); i++) {
        ImageReloc reloc = image_reloc(input, records, i);
        const ImageSymbol *before = symbol_near(input, section, reloc.offset);
        const ImageSymbol *after = before ? image_symbol(output, before->name) : NULL;
        if (!after || !after->section || reloc.type >= COUNT(readings) ||
            readings[reloc.type].reading == SKIP)
            continue;
        if (records->header.sh_type == SHT_REL)
            reloc.addend = (int64_t)image_load(section, reloc.offset, readings[reloc.type].bytes);
        uint64_t offset = reloc.offset - before->raw.st_value;
        fputs(before->name, stdout);
        print_offset((int64_t)offset);
        putchar(' ');
        print_reloc_type(reloc.type);
        fputs(" -> ", stdout);
        print_field(output, input, reloc, after->raw.st_value + offset);
        putchar('\n');
    }
}

void show_fields(const Image *image, const char *path) {
    Image *input = image_open(path);
    for (size_t i = 1; i < input->section_count; i++) {
        const ImageSection *records = &input->sections[i];
        if (image_reloc_count(records) &&
            input->sections[records->header.sh_info].header.sh_flags & SHF_ALLOC)
            show_section(image, input, records);
    }
    image_close(input);
}
