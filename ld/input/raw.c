// Wraps any file in an object, as --format=binary asks. Its bytes become a .data section, with the
// symbols _binary_NAME_start, _binary_NAME_end and _binary_NAME_size.
#include "input/raw.h"

#include "base/buffer.h"

enum { DATA = 1, SYMBOLS, NAMES, SECTION_COUNT, SYMBOL_COUNT = 4, DATA_ALIGN = 8 };

// The names and then the data follow this.
typedef struct {
    Elf64_Ehdr header;
    ElfSection sections[SECTION_COUNT];
    ElfSymbol symbols[SYMBOL_COUNT];
} Tables;

static bool is_letter_or_digit(char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static uint32_t add_name(Task *task, Buffer *names, const char *path, const char *suffix) {
    uint32_t offset = (uint32_t)names->count;
    buffer_add_text(task, names, "_binary_");
    for (const char *at = path; *at; at++)
        VEC_PUSH(task, *names, is_letter_or_digit(*at) ? *at : '_');
    buffer_add(task, names, suffix, strlen(suffix) + 1);
    return offset;
}

void raw_wrap(Task *task, InputFile *file) {
    Str data = file->bytes;
    Buffer names = {0};
    buffer_add(task, &names, "\0.data", sizeof "\0.data");
    uint8_t variable = STB_GLOBAL << 4 | STT_OBJECT;
    Tables tables = {{.e_ident[EI_VERSION] = EV_CURRENT,
                      .e_shoff = offsetof(Tables, sections),
                      .e_shentsize = sizeof(ElfSection),
                      .e_shnum = SECTION_COUNT,
                      .e_shstrndx = NAMES}};
    tables.symbols[1] =
        (ElfSymbol){add_name(task, &names, file->name, "_start"), variable, 0, DATA};
    tables.symbols[2] =
        (ElfSymbol){add_name(task, &names, file->name, "_end"), variable, 0, DATA, data.size};
    // ROCr takes every symbol of type OBJECT for a variable in memory, so this one has no type.
    tables.symbols[3] = (ElfSymbol){add_name(task, &names, file->name, "_size"), STB_GLOBAL << 4, 0,
                                    SHN_ABS, data.size};
    uint64_t data_at = sizeof tables + names.count;
    tables.sections[DATA] = (ElfSection){1,       SHT_PROGBITS, SHF_ALLOC | SHF_WRITE,     0,
                                         data_at, data.size,    .sh_addralign = DATA_ALIGN};
    tables.sections[SYMBOLS] = (ElfSection){.sh_type = SHT_SYMTAB,
                                            .sh_offset = offsetof(Tables, symbols),
                                            .sh_size = sizeof tables.symbols,
                                            .sh_link = NAMES,
                                            .sh_info = 1};
    tables.sections[NAMES] =
        (ElfSection){.sh_type = SHT_STRTAB, .sh_offset = sizeof tables, .sh_size = names.count};

    char *object = arena_alloc(task, data_at + data.size, CACHE_LINE);
    memcpy(object, &tables, sizeof tables);
    memcpy(object + sizeof tables, names.items, names.count);
    if (data.size)
        memcpy(object + data_at, data.data, data.size);
    file->bytes = (Str){object, data_at + data.size};
    file->kind = FILE_OBJECT;
    file->is_lazy = false;
}
