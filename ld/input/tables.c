// Validates the tables that objects and shared objects have in common: section headers, strings and
// symbols. They are then used in place, at whatever alignment they have.
#include "input/tables.h"

#include "base/diag.h"

#include <inttypes.h>

enum { LONG_NAME = 4096, MAX_NAME_SHARING = 256 };

void tables_reject(Task *task, const InputFile *file, const char *format, ...) {
    diag_fail(task, MSG_BAD_OBJECT, "%s: %s", file_label(task, file),
              STR_FORMATTED(task, format).data);
}

static bool has_long_name(Str strings) {
    for (size_t at = 0; at + LONG_NAME <= strings.size; at += LONG_NAME)
        if (!memchr(strings.data + at, 0, LONG_NAME))
            return true;
    return false;
}

// Names may share their bytes, so a small file can hold gigabytes of them. Both a section header
// and a symbol start with the offset of their name.
static void check_names(Task *task, const InputFile *file, Str strings, const void *records,
                        size_t record_size, size_t count) {
    if (!has_long_name(strings))
        return;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = load32((const char *)records + i * record_size);
        total += at < strings.size ? strlen(strings.data + at) : 0;
        if (total / MAX_NAME_SHARING > file->bytes.size)
            diag_fail(task, MSG_TOO_LARGE,
                      "%s: its names are more than %d times as long as the file",
                      file_label(task, file), MAX_NAME_SHARING);
    }
}

Str tables_read_headers(Task *task, InputFile *file) {
    Elf64_Ehdr header;
    memcpy(&header, file->bytes.data, sizeof header);
    if (header.e_ident[EI_VERSION] != EV_CURRENT)
        tables_reject(task, file, "damaged ELF header: unknown ELF version");
    uint64_t count = header.e_shnum, names = header.e_shstrndx;
    // Numbers that are too large for the ELF header stand in the first section header.
    if (header.e_shoff && range_fits(header.e_shoff, sizeof(ElfSection), file->bytes.size)) {
        const ElfSection *first = (const ElfSection *)file_bytes_at(file, header.e_shoff);
        count = count ? count : first->sh_size;
        names = names == SHN_XINDEX ? first->sh_link : names;
    }
    if (count == 0 || count > UINT32_MAX ||
        !range_fits(header.e_shoff, count * sizeof(ElfSection), file->bytes.size))
        tables_reject(task, file,
                      "the file is truncated or damaged: its %zu bytes do not hold the section "
                      "headers at offset %" PRIu64,
                      file->bytes.size, header.e_shoff);
    if (header.e_shentsize != sizeof(ElfSection))
        tables_reject(task, file, "e_shentsize is %u, not %zu", header.e_shentsize,
                      sizeof(ElfSection));
    file->headers = (const ElfSection *)file_bytes_at(file, header.e_shoff);
    file->header_count = (uint32_t)count;

    uint64_t total = 0;
    for (uint32_t i = 1; i < count; i++) {
        const ElfSection *section = &file->headers[i];
        if (section->sh_type == SHT_NOBITS || section->sh_type == SHT_NULL)
            continue;
        total += section->sh_size;
        if (!range_fits(section->sh_offset, section->sh_size, file->bytes.size))
            tables_reject(task, file,
                          "section %" PRIu32 " (%" PRIu64 " bytes at offset %" PRIu64
                          ") lies outside the file's %zu bytes",
                          i, section->sh_size, section->sh_offset, file->bytes.size);
    }
    // Bytes that are used again and again would make the work grow faster than the file.
    if (total > file->bytes.size)
        tables_reject(task, file,
                      "its sections overlap: they hold %" PRIu64 " bytes, but the file has %zu",
                      total, file->bytes.size);
    Str strings = tables_strings(task, file, (uint32_t)names);
    check_names(task, file, strings, file->headers, sizeof(ElfSection), count);
    return strings;
}

Str tables_strings(Task *task, const InputFile *file, uint32_t index) {
    if (index == 0 || index >= file->header_count || file->headers[index].sh_type != SHT_STRTAB)
        tables_reject(task, file, "section %" PRIu32 " is used as a string table but is none",
                      index);
    Str strings = tables_contents(file, &file->headers[index]);
    if (strings.size == 0 || strings.size > UINT32_MAX || strings.data[strings.size - 1])
        tables_reject(task, file, "the string table in section %" PRIu32 " is not terminated",
                      index);
    return strings;
}

uint32_t tables_record_count(Task *task, const InputFile *file, uint32_t index, size_t size) {
    uint64_t total = file->headers[index].sh_size;
    if (total % size || total / size > UINT32_MAX)
        tables_reject(task, file,
                      "section %" PRIu32 " has %" PRIu64
                      " bytes, which is no whole number of %zu-byte records",
                      index, total, size);
    return (uint32_t)(total / size);
}

static bool is_global_binding(unsigned binding) {
    return binding == STB_GLOBAL || binding == STB_WEAK || binding == STB_GNU_UNIQUE;
}

// Locals may be millions, so they are first checked together, without a branch for each.
static bool are_sound_locals(const ElfSymbol *symbols, size_t count, size_t names_size) {
    uint32_t last_name = 0;
    unsigned infos = 0;
    for (size_t i = 0; i < count; i++) {
        last_name = symbols[i].st_name > last_name ? symbols[i].st_name : last_name;
        infos |= symbols[i].st_info;
    }
    return last_name < names_size && ELF64_ST_BIND(infos) == STB_LOCAL;
}

void tables_read_symbols(Task *task, InputFile *file, uint32_t index) {
    const ElfSection *header = &file->headers[index];
    if (file->elf_symbols)
        tables_reject(task, file, "section %" PRIu32 " is a second symbol table", index);
    Str names = tables_strings(task, file, header->sh_link);
    file->names = names.data;
    file->names_size = (uint32_t)names.size;
    file->elf_symbols = (const ElfSymbol *)tables_contents(file, header).data;
    file->symbol_count = tables_record_count(task, file, index, sizeof(ElfSymbol));
    file->first_global = header->sh_info;
    check_names(task, file, names, file->elf_symbols, sizeof(ElfSymbol), file->symbol_count);
    if (file->first_global == 0 || file->first_global > file->symbol_count)
        tables_reject(task, file,
                      "the symbol table has %" PRIu32 " entries, but its sh_info is %" PRIu32,
                      file->symbol_count, file->first_global);

    bool skips_locals = are_sound_locals(file->elf_symbols, file->first_global, names.size);
    for (uint32_t i = skips_locals ? file->first_global : 0; i < file->symbol_count; i++) {
        const ElfSymbol *symbol = &file->elf_symbols[i];
        unsigned binding = ELF64_ST_BIND(symbol->st_info);
        if (symbol->st_name >= names.size)
            tables_reject(task, file, "the name of symbol %" PRIu32 " is outside the string table",
                          i);
        if (i < file->first_global ? binding != STB_LOCAL : !is_global_binding(binding))
            tables_reject(task, file, "symbol '%s' has binding %u, but stands among the %s",
                          file_symbol_name(file, i), binding,
                          i < file->first_global ? "locals" : "globals");
    }
    file->globals = file->targets =
        RAW_ARRAY(task, Symbol *, file->symbol_count - file->first_global);
}
