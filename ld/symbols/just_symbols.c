// Reads the files of --just-symbols, which let a link refer to addresses in an image that is loaded
// separately. Each becomes an object without sections, whose symbols are the file's global
// definitions as constants.
#include "symbols/just_symbols.h"

#include "input/format.h"
#include "input/tables.h"

static void keep_definitions(Task *task, InputFile *file) {
    ElfSymbol *kept = NEW_ARRAY(task, ElfSymbol, file->symbol_count - file->first_global + 1);
    uint32_t count = 1;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        ElfSymbol raw = file->elf_symbols[i];
        // The value of a common or an LDS symbol is its alignment, and it has no address yet.
        if (raw.st_shndx == SHN_UNDEF || raw.st_shndx == SHN_COMMON ||
            raw.st_shndx == SHN_AMDGPU_LDS)
            continue;
        raw.st_shndx = SHN_ABS;
        // ROCr takes every symbol of type OBJECT for a variable in a section, and crashes on these.
        if (ELF64_ST_TYPE(raw.st_info) == STT_OBJECT)
            raw.st_info = (uint8_t)ELF64_ST_INFO(ELF64_ST_BIND(raw.st_info), STT_NOTYPE);
        kept[count++] = raw;
    }
    file->elf_symbols = kept;
    file->first_global = 1;
    file->symbol_count = count;
}

static InputFile *read_symbol_file(Task *task, const char *path) {
    InputFile *file = NEW(task, InputFile);
    file->name = file->path = path;
    file->bytes = file_read(task, path);
    if (format_of(file->bytes) != FORMAT_ELF)
        diag_fail(task, MSG_FOREIGN_INPUT, "--just-symbols: %s is no ELF file", path);
    format_identify_machine(task, file);
    tables_read_headers(task, file);
    for (uint32_t i = 1; i < file->header_count; i++)
        if (file->headers[i].sh_type == SHT_SYMTAB)
            tables_read_symbols(task, file, i);
    if (!file->elf_symbols)
        diag_fail(
            task, MSG_FOREIGN_INPUT,
            "--just-symbols: %s has no symbol table; give the file as it was before stripping",
            path);
    keep_definitions(task, file);
    file->kind = FILE_OBJECT;
    file->section_at = NEW_ARRAY(task, Section *, file->header_count);
    file->sections = NEW(task, Section);
    file->is_parsed = true;
    return file;
}

void read_symbol_files(Task *task, Link *link) {
    if (!link->config->symbol_files.count)
        return;
    InputVec inputs = {0};
    VEC_EACH (path, link->config->symbol_files) {
        VEC_PUSH(task, link->files_read, *path);
        VEC_PUSH(task, inputs, (Input){read_symbol_file(task, *path)});
    }
    VEC_EACH (input, link->inputs)
        VEC_PUSH(task, inputs, *input);
    link->inputs = inputs;
}
