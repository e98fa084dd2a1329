// The host's ELF files, as far as device code needs them. host_elf_libelf.c implements this, and
// host_elf_none.c takes its place in a build without libelf.
#pragma once

#include "container/parts.h"
#include "container/reader.h"
#include "target/elf.h"

typedef struct {
    const char *name;
    uint32_t type;
    Str bytes; // Inside the file; empty for SHT_NOBITS.
} HostSection;

typedef struct {
    const char *name;
    uint32_t section; // An index into HostFile.sections; 0 if the symbol is in none.
    bool is_local, is_undefined;
} HostSymbol;

typedef struct {
    uint16_t type, machine;
    VEC(HostSection) sections;
    VEC(HostSymbol) symbols; // Of a relocatable object, those whose names start with `prefixes`.
} HostFile;

// `prefixes` ends with a null. Names point into the file.
HostFile host_elf_read(const Reader *reader, const char *const *prefixes);

typedef struct {
    Elf64_Shdr header; // Its offset and size are filled in.
    FileParts contents;
} NewSection;

// An x86-64 relocatable object. sections[i] gets the index i + 1.
FileParts host_elf_write(Task *task, const NewSection *sections, size_t count, size_t names_index);
