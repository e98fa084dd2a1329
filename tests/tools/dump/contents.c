// Views of what a section or a symbol holds.
#include "dump.h"

typedef struct {
    const ImageSection *section;
    uint64_t start, end;
} Span;

// A section, or else a symbol. One without a size runs to the next symbol.
static Span span_of(const Image *image, const char *name) {
    const ImageSection *section = image_section(image, name);
    if (section)
        return (Span){section, 0, section->size};
    const ImageSymbol *symbol = image_symbol(image, name);
    if (!symbol || !symbol->section)
        die("dump: no section or symbol %s", name);
    section = symbol->section;
    uint64_t start = symbol->raw.st_value - section->header.sh_addr, end = section->size;
    if (symbol->raw.st_size)
        return (Span){section, start, start + symbol->raw.st_size};
    for (size_t i = 1; i < image->symbols.count; i++) {
        uint64_t next = image->symbols.items[i].raw.st_value - section->header.sh_addr;
        if (image->symbols.items[i].section == section && next > start && next < end)
            end = next;
    }
    return (Span){section, start, end};
}

static void print_units(Span span, unsigned bytes, unsigned per_line) {
    unsigned column = 0;
    for (uint64_t at = span.start; at < span.end; at += bytes) {
        unsigned width = span.end - at < bytes ? (unsigned)(span.end - at) : bytes;
        bool last = ++column % per_line == 0 || at + bytes >= span.end;
        printf("%0*lx%c", 2 * (int)width, image_load(span.section, at, width), last ? '\n' : ' ');
    }
}

void show_bytes(const Image *image, const char *name) {
    print_units(span_of(image, name), 1, 16);
}

void show_words(const Image *image, const char *name) {
    print_units(span_of(image, name), 4, 8);
}

void show_quads(const Image *image, const char *name) {
    print_units(span_of(image, name), 8, 4);
}

void show_strings(const Image *image, const char *name) {
    Span span = span_of(image, name);
    for (uint64_t at = span.start, end; at < span.end; at = end + 1) {
        for (end = at; end < span.end && image_load(span.section, end, 1);)
            end++;
        if (end == at)
            continue;
        print_quoted(span.section->bytes + at, end - at);
        putchar('\n');
    }
}

void show_pointers(const Image *image, const char *name) {
    Span span = span_of(image, name);
    for (uint64_t at = span.start; at + 8 <= span.end; at += 8) {
        if (span.section->header.sh_flags & SHF_ALLOC)
            print_pointer(image, span.section->header.sh_addr + at);
        else
            print_address(image, image_load(span.section, at, 8));
        putchar('\n');
    }
}

// Takes each FDE's start to be 32 bits and PC-relative, as LLVM writes it.
void show_eh_frame(const Image *image, const char *argument) {
    (void)argument;
    const ImageSection *section = image_section(image, ".eh_frame");
    for (uint64_t at = 0, length; section && at < section->size; at += 4 + length) {
        length = image_load(section, at, 4);
        uint64_t back = length ? image_load(section, at + 4, 4) : 0;
        if (!back) {
            printf(length ? "CIE at %#lx\n" : "end at %#lx\n", at);
            continue;
        }
        printf("FDE cie=%#lx ", at + 4 - back);
        int64_t distance = (int32_t)image_load(section, at + 8, 4);
        print_address(image, section->header.sh_addr + at + 8 + (uint64_t)distance);
        printf(" size=%lu\n", image_load(section, at + 12, 4));
    }
}
