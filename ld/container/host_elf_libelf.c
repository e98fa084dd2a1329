// Reads and lays out the host's ELF files with libelf, which copes with every class and byte order.
// This is the only file of the library that uses it.
#include "container/host_elf.h"

#include "base/diag.h"

#include <errno.h>
#include <gelf.h>
#include <inttypes.h>

// Names may share their bytes, so a small file could hold gigabytes of them.
enum { MAX_NAME_SHARING = 16 };

typedef struct {
    const Reader *reader;
    const char *const *prefixes;
    Elf *elf;
    GElf_Ehdr header;
    HostFile file;
    uint64_t name_bytes;
} Reading;

static Elf *open_image(Str image) {
    elf_version(EV_CURRENT);
    errno = 0;
    return elf_memory((char *)image.data, image.size); // Only calls that update it write to it.
}

// libelf holds memory of its own, so `fn` may not unwind past the call that frees it.
static void with_elf(Task *task, Elf *elf, TaskFn *fn, void *arg) {
    bool finished = task_run(task, fn, arg);
    elf_end(elf);
    if (!finished)
        task_unwind(task);
}

static _Noreturn void reject(const Reading *reading, uint64_t offset, const char *cause) {
    const Reader *reader = reading->reader;
    if (errno == ENOMEM)
        task_out_of_memory(reader->task);
    diag_fail(reader->task, MSG_BAD_OBJECT, "%s: damaged host file at offset %" PRIu64 ": %s",
              reader->label, offset, cause);
}

static uint64_t header_offset(const Reading *reading, size_t index) {
    return reading->header.e_shoff + index * reading->header.e_shentsize;
}

static GElf_Shdr section_header(const Reading *reading, size_t index) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(reading->elf, index), &header))
        reject(reading, header_offset(reading, index), elf_errmsg(-1));
    return header;
}

static Str section_contents(const Reading *reading, size_t index, const GElf_Shdr *header) {
    Str file = reading->reader->file;
    if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return STR("");
    if (!range_fits(header->sh_offset, header->sh_size, file.size))
        reject(reading, header_offset(reading, index),
               "a section lies outside it; is the file truncated?");
    return (Str){file.data + header->sh_offset, header->sh_size};
}

// Used in place, since what elf_strptr returns may end with the Elf.
static Str string_table(const Reading *reading, size_t index) {
    GElf_Shdr header = section_header(reading, index);
    Str table = section_contents(reading, index, &header);
    if (!table.size || table.data[table.size - 1])
        reject(reading, header_offset(reading, index), "a string table is not terminated");
    return table;
}

static bool is_asked_for(const Reading *reading, const char *name) {
    for (const char *const *prefix = reading->prefixes; *prefix; prefix++)
        if (text_after(name, *prefix))
            return true;
    return false;
}

static void read_symbols(Reading *reading, size_t index, size_t extended_index) {
    GElf_Shdr header = section_header(reading, index);
    Str names = string_table(reading, header.sh_link);
    Elf_Data *table = elf_getdata(elf_getscn(reading->elf, index), NULL);
    Elf_Data *extended =
        extended_index ? elf_getdata(elf_getscn(reading->elf, extended_index), NULL) : NULL;
    if (!table)
        reject(reading, header.sh_offset, elf_errmsg(-1));
    GElf_Sym symbol;
    Elf32_Word section = 0;
    for (int i = 1; gelf_getsymshndx(table, extended, i, &symbol, &section); i++) {
        if (symbol.st_shndx != SHN_XINDEX)
            section = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
        if (symbol.st_name >= names.size || section >= reading->file.sections.count)
            reject(reading, header.sh_offset, "a symbol's name or section does not exist");
        const char *name = names.data + symbol.st_name;
        if (!is_asked_for(reading, name))
            continue;
        reading->name_bytes += strlen(name);
        if (reading->name_bytes / MAX_NAME_SHARING > reading->reader->file.size)
            reject(reading, header.sh_offset, "its symbols' names are far longer than the file");
        VEC_PUSH(reading->reader->task, reading->file.symbols,
                 (HostSymbol){name, section, GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                              symbol.st_shndx == SHN_UNDEF});
    }
}

static void read_file(Task *task, void *arg) {
    Reading *reading = arg;
    HostFile *file = &reading->file;
    size_t count = 0, names_index = 0, symbols = 0, extended = 0;
    if (!gelf_getehdr(reading->elf, &reading->header) || elf_getshdrnum(reading->elf, &count) != 0)
        reject(reading, 0, "its ELF header is not valid");
    file->type = reading->header.e_type;
    file->machine = reading->header.e_machine;
    // libelf reports a table that runs past the end as no sections at all.
    if (count == 0 && reading->header.e_shoff)
        reject(reading, reading->header.e_shoff,
               "its section headers lie outside it; is the file truncated?");
    if (count == 0)
        return;
    if (elf_getshdrstrndx(reading->elf, &names_index) != 0)
        reject(reading, 0, elf_errmsg(-1));
    Str names = string_table(reading, names_index);
    uint64_t total = 0;
    VEC_RESERVE(task, file->sections, count);
    for (size_t i = 0; i < count; i++) {
        GElf_Shdr header = section_header(reading, i);
        Str bytes = section_contents(reading, i, &header);
        if (header.sh_name >= names.size)
            reject(reading, header_offset(reading, i), "a section's name does not exist");
        if ((total += bytes.size) > reading->reader->file.size)
            reject(reading, header_offset(reading, i), "its sections overlap");
        VEC_PUSH(task, file->sections,
                 (HostSection){names.data + header.sh_name, header.sh_type, bytes});
        symbols = header.sh_type == SHT_SYMTAB ? i : symbols;
        extended = header.sh_type == SHT_SYMTAB_SHNDX ? i : extended;
    }
    if (symbols && file->type == ET_REL)
        read_symbols(reading, symbols, extended);
}

HostFile host_elf_read(const Reader *reader, const char *const *prefixes) {
    Reading reading = {reader, prefixes, open_image(reader->file)};
    with_elf(reader->task, reading.elf, read_file, &reading);
    return reading.file;
}

typedef struct {
    const NewSection *sections;
    size_t count, names_index;
    Elf *elf;
    FileParts file;
} Writing;

// The object is sound by construction, so libelf can fail only for lack of memory.
static void *checked(Task *task, void *result) {
    if (!result)
        task_out_of_memory(task);
    return result;
}

// libelf writes only to a descriptor. So it is asked for the layout and the headers alone, and the
// contents stay where they are.
static void lay_out(Task *task, void *arg) {
    Writing *writing = arg;
    Elf *elf = checked(task, writing->elf);
    Elf64_Ehdr *header = checked(task, elf64_newehdr(elf));
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_REL;
    header->e_machine = EM_X86_64;
    for (size_t i = 0; i < writing->count; i++) {
        const NewSection *new = &writing->sections[i];
        Elf_Scn *section = checked(task, elf_newscn(elf));
        *(Elf64_Shdr *)checked(task, elf64_getshdr(section)) = new->header;
        Elf_Data *data = checked(task, elf_newdata(section));
        data->d_size = new->contents.size;
        data->d_align = new->header.sh_addralign;
    }
    header->e_shstrndx = (uint16_t)writing->names_index;
    if (elf_update(elf, ELF_C_NULL) < 0)
        task_out_of_memory(task);

    Elf64_Shdr *table = NEW_ARRAY(task, Elf64_Shdr, writing->count + 1);
    for (size_t i = 1; i <= writing->count; i++) {
        table[i] = *(Elf64_Shdr *)checked(task, elf64_getshdr(elf_getscn(elf, i)));
        VEC_EACH (part, writing->sections[i - 1].contents.parts)
            parts_put(task, &writing->file, table[i].sh_offset + part->offset, part->bytes);
    }
    Str bytes = {(const char *)header, sizeof *header};
    parts_put(task, &writing->file, 0, (Str){arena_copy(task, bytes), bytes.size});
    parts_put(task, &writing->file, header->e_shoff,
              (Str){(const char *)table, (writing->count + 1) * sizeof *table});
}

FileParts host_elf_write(Task *task, const NewSection *sections, size_t count, size_t names_index) {
    // Without a descriptor, an empty Elf can only be had as the clone of another.
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr no_section;
    } model = {{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                .e_shoff = sizeof(Elf64_Ehdr),
                .e_shnum = 1}};
    Elf *original = open_image((Str){(const char *)&model, sizeof model});
    Writing writing = {sections, count, names_index, elf_clone(original, ELF_C_EMPTY)};
    elf_end(original);
    with_elf(task, writing.elf, lay_out, &writing);
    return writing.file;
}
