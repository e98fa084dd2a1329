// The views that dump prints, and the naming that they share.
#pragma once

#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `argument` is what followed "=" in the option, or null.
typedef void View(const Image *image, const char *argument);

View show_header, show_sections, show_layout, show_segments, show_extents, show_symbols,
    show_values, show_dynsyms, show_dynamic, show_relocs, show_groups;
View show_bytes, show_words, show_quads, show_strings, show_pointers, show_eh_frame;
View show_notes, show_metadata, show_descriptors;
View show_fields, check_image;

typedef struct {
    uint64_t value;
    const char *name;
} Name;

// A list of names ends with a null one. An unknown value prints as a number.
void print_name(const Name *names, uint64_t value);
void print_reloc_type(uint32_t type);
void print_offset(int64_t offset);
void print_quoted(const uint8_t *bytes, size_t size);

// These print symbol+offset, else section+offset, else a number.
void print_place(const Image *image, const ImageSection *section, uint64_t address);
void print_address(const Image *image, uint64_t address);
// What the eight bytes at `address` hold once the file is loaded.
void print_pointer(const Image *image, uint64_t address);

// The closest symbol at or below `address` that may cover it, or null.
const ImageSymbol *symbol_near(const Image *image, const ImageSection *section, uint64_t address);

// `patterns` is a comma-separated list of globs; null matches all.
bool matches(const char *patterns, const char *name);
