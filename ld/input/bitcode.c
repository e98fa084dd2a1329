// Makes a bitcode file look like the object that it will become, so that it can be resolved as one.
//
// It gets an ELF symbol table. Section 1 holds its plain definitions, and each COMDAT adds a
// section, a group, and a local symbol as the group's signature.
#include "input/bitcode.h"

#include "input/bitcode_peek.h"
#include "input/tables.h"

enum { PLAIN_SECTION = 1 };

typedef struct {
    InputFile *file;
    ElfSymbol *symbols;
    uint32_t *section_indices;
    Buffer names;
    StrMap homes; // By COMDAT name.
} StandIn;

static void add_symbol(Task *task, StandIn *stand_in, const char *name, ElfSymbol symbol) {
    if (stand_in->names.count > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, "%s: its names take more than 4 GiB",
                  file_label(task, stand_in->file));
    symbol.st_name = (uint32_t)stand_in->names.count;
    buffer_add(task, &stand_in->names, name, strlen(name) + 1);
    stand_in->symbols[stand_in->file->symbol_count++] = symbol;
}

static Section *add_section(InputFile *file) {
    Section *section = &file->sections[file->section_count++];
    *section = (Section){.file = file, .name = "bitcode", .index = file->section_count};
    return file->section_at[section->index] = section;
}

static void add_comdat(Task *task, StandIn *stand_in, const char *name) {
    InputFile *file = stand_in->file;
    void **home = strmap_slot(task, &stand_in->homes, str_of(name));
    if (*home)
        return;
    Section *section = *home = add_section(file);
    file->groups[file->group_count++] = (Group){.signature = file->symbol_count, .is_comdat = true};
    section->group = file->group_count;
    add_symbol(task, stand_in, name, (ElfSymbol){.st_shndx = SHN_ABS});
}

static void add_global(Task *task, StandIn *stand_in, const BitcodeSymbol *symbol) {
    static const ElfSymbol kinds[] = {
        [BITCODE_DEFINED] = {.st_info = STB_GLOBAL << 4, .st_shndx = SHN_XINDEX},
        [BITCODE_WEAK] = {.st_info = STB_WEAK << 4, .st_shndx = SHN_XINDEX},
        [BITCODE_UNDEFINED] = {.st_info = STB_GLOBAL << 4},
        [BITCODE_WEAK_UNDEFINED] = {.st_info = STB_WEAK << 4},
        [BITCODE_COMMON] = {.st_info = STB_GLOBAL << 4, .st_shndx = SHN_COMMON, .st_value = 1},
    };
    ElfSymbol raw = kinds[symbol->kind];
    raw.st_other = symbol->visibility;
    const Section *home =
        symbol->comdat ? strmap_get(&stand_in->homes, str_of(symbol->comdat)) : NULL;
    stand_in->section_indices[stand_in->file->symbol_count] = home ? home->index : PLAIN_SECTION;
    add_symbol(task, stand_in, symbol->name, raw);
}

static void make_stand_in(Task *task, InputFile *file) {
    const Bitcode *bitcode = file->bitcode;
    size_t count = bitcode->symbols.count, most_groups = 0;
    VEC_EACH (symbol, bitcode->symbols)
        most_groups += symbol->comdat != NULL;
    StandIn stand_in = {file, RAW_ARRAY(task, ElfSymbol, 1 + most_groups + count),
                        NEW_ARRAY(task, uint32_t, 1 + most_groups + count)};
    file->sections = RAW_ARRAY(task, Section, 1 + most_groups);
    file->section_at = NEW_ARRAY(task, Section *, 2 + most_groups);
    file->groups = RAW_ARRAY(task, Group, most_groups);
    add_section(file);
    add_symbol(task, &stand_in, "", (ElfSymbol){0});
    VEC_EACH (symbol, bitcode->symbols)
        if (symbol->comdat)
            add_comdat(task, &stand_in, symbol->comdat);
    file->first_global = file->symbol_count;
    VEC_EACH (symbol, bitcode->symbols)
        add_global(task, &stand_in, symbol);
    file->elf_symbols = stand_in.symbols;
    file->extended_indices = (const char *)stand_in.section_indices;
    file->names = stand_in.names.items;
    file->globals = file->targets = RAW_ARRAY(task, Symbol *, count);
    file->is_parsed = true;
}

void bitcode_parse(Task *task, Link *link, InputFile *file) {
    if (!link->lto) {
        link->needs_lto = task->error_count == 0;
        diag_fail(task, MSG_NEEDS_LTO,
                  "%s is LLVM bitcode, which the library cannot compile; compile it to an object "
                  "first, or run the amdgpu-ld command",
                  file_label(task, file));
    }
    file->bitcode = NEW(task, Bitcode);
    link->lto->read(task, link, file);
    make_stand_in(task, file);
}

// A tool that adds the section afterwards gives it no flags, so it may have been left on disk.
static Str read_section(Task *task, const InputFile *file, const ElfSection *header) {
    if (!file_left_on_disk(file, (uint32_t)(header - file->headers)))
        return tables_contents(file, header);
    char *bytes = arena_alloc(task, header->sh_size, CACHE_LINE);
    file_read_again(task, file->path, &file->deferred->stamp, header->sh_offset, bytes,
                    header->sh_size);
    return (Str){bytes, header->sh_size};
}

// An object from -ffat-lto-objects has its own bitcode in a section.
static void prefer_own_bitcode(Task *task, Input *input) {
    InputFile object = *input->file;
    Str names = tables_read_headers(task, &object);
    for (const ElfSection *header = object.headers; header < object.headers + object.header_count;
         header++) {
        if (header->sh_type == SHT_NOBITS || header->sh_name >= names.size ||
            !text_equal(names.data + header->sh_name, ".llvm.lto"))
            continue;
        *input->file = (InputFile){.kind = FILE_BITCODE,
                                   .name = object.name,
                                   .archive = object.archive,
                                   .path = object.path,
                                   .bytes = read_section(task, &object, header),
                                   .mode = object.mode,
                                   .is_lazy = object.is_lazy};
        return;
    }
}

// The library has no host, and links the object code of fat objects. A build that spreads ThinLTO
// expects an index file even for a member that is not needed.
void read_bitcode(Task *task, Link *link) {
    if (link->lto && link->config->fat_lto_objects)
        VEC_EACH (input, link->inputs)
            if (input->file->kind == FILE_OBJECT && input->file->bytes.data)
                prefer_own_bitcode(task, input);
    bool reads_all = link->lto && bitcode_option(link->config, "thinlto-index-only");
    VEC_EACH (input, link->inputs) {
        if (input->file->kind != FILE_BITCODE || (input->indexed_count && !reads_all))
            continue;
        input->indexed_count = 0;
        bitcode_parse(task, link, input->file);
    }
}

const Processor *bitcode_processor(Task *task, const InputFile *file) {
    BitcodeTarget target = peek_target(task, file);
    VEC_EACH (processor, target.processors)
        if (*processor != target.processors.items[0])
            return NULL;
    return target.processors.count ? target.processors.items[0] : NULL;
}

const char *bitcode_option(const Config *config, const char *prefix) {
    for (size_t i = config->lto_options.count; i--;)
        if (text_after(config->lto_options.items[i], prefix))
            return text_after(config->lto_options.items[i], prefix);
    return NULL;
}
