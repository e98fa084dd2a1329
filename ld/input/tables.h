// The tables that objects and shared objects have in common, validated on entry.
#pragma once

#include "model/file.h"

_Noreturn void tables_reject(Task *task, const InputFile *file, const char *format, ...)
    PRINTF_LIKE(3);

// Sets the file's headers, each with its contents inside the file, and returns the section names.
Str tables_read_headers(Task *task, InputFile *file);

// The section must not have been left on disk. Only one of the type SHT_PROGBITS can be.
static inline Str tables_contents(const InputFile *file, const ElfSection *header) {
    return (Str){file_bytes_at(file, header->sh_offset), header->sh_size};
}

// A string table that ends in a NUL.
Str tables_strings(Task *task, const InputFile *file, uint32_t index);

// How many records of `size` bytes section `index` holds.
uint32_t tables_record_count(Task *task, const InputFile *file, uint32_t index, size_t size);

// Sets the file's symbols from section `index`, with their names and bindings checked.
void tables_read_symbols(Task *task, InputFile *file, uint32_t index);
