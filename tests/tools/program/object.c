// Writes a program's objects by hand, so that they owe nothing to the assembler or to relocs/.
#include "program/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STRTAB = 1, SYMTAB, STRINGS, MAX_SECTIONS = 4 + 3 * MAX_NODES };

typedef struct {
    const Program *program;
    int file;
    bool explicit_addends;
    Elf64_Shdr headers[MAX_SECTIONS];
    Blob contents[MAX_SECTIONS];
    uint32_t section_count;
    uint32_t section_of[MAX_NODES];
    uint64_t value_of[MAX_NODES];
    uint32_t marker_of[MAX_NODES]; // The section's own symbol follows it.
    uint32_t global_of[MAX_NODES]; // By name.
} Writer;

// Null data appends zeros. Returns the offset.
static size_t append(Blob *blob, const void *data, size_t size) {
    size_t at = blob->size;
    char *grown = realloc(blob->bytes, at + size + 1);
    if (!grown)
        die("out of memory");
    memset(grown + at, 0, size);
    if (data)
        memcpy(grown + at, data, size);
    *blob = (Blob){grown, at + size};
    return at;
}

static uint32_t add_name(Writer *writer, const char *prefix, int number) {
    char name[40];
    snprintf(name, sizeof name, number == NONE ? "%s" : "%s%d", prefix, number);
    return (uint32_t)append(&writer->contents[STRTAB], name, strlen(name) + 1);
}

static uint32_t add_section(Writer *writer, const char *prefix, int number, Elf64_Shdr header) {
    header.sh_name = add_name(writer, prefix, number);
    writer->headers[writer->section_count] = header;
    return writer->section_count++;
}

static uint32_t add_symbol(Writer *writer, Elf64_Sym symbol) {
    return (uint32_t)(append(&writer->contents[SYMTAB], &symbol, sizeof symbol) / sizeof symbol);
}

static void add_contents(Writer *writer, int index) {
    static const char *const prefixes[] = {".text.n", ".rodata.n", ".data.n"};
    static const uint64_t flags[] = {SHF_EXECINSTR, 0, SHF_WRITE};
    const Node *node = &writer->program->nodes[index];
    uint32_t section = STRINGS;
    uint64_t value, tag = node_tag(index);
    if (node->kind == STRING) {
        value = append(&writer->contents[STRINGS], node->text, strlen(node->text) + 1);
    } else {
        Elf64_Shdr header = {.sh_type = SHT_PROGBITS, .sh_addralign = node->align};
        header.sh_flags = SHF_ALLOC | flags[node->kind] | (node->is_comdat ? SHF_GROUP : 0);
        section = add_section(writer, prefixes[node->kind], index, header);
        append(&writer->contents[section], NULL, node->padding);
        value = append(&writer->contents[section], &tag, sizeof tag);
        append(&writer->contents[section], NULL, 8 * (size_t)node->ref_count);
    }
    writer->section_of[index] = section;
    writer->value_of[index] = value;
    writer->marker_of[index] = add_symbol(
        writer, (Elf64_Sym){add_name(writer, "n", index), .st_shndx = section, .st_value = value});
    add_symbol(writer, (Elf64_Sym){.st_info = STT_SECTION, .st_shndx = section});
}

static uint32_t global_symbol(Writer *writer, int name) {
    if (!writer->global_of[name])
        writer->global_of[name] =
            add_symbol(writer, (Elf64_Sym){add_name(writer, "g", name),
                                           ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)});
    return writer->global_of[name];
}

static void add_definition(Writer *writer, int index) {
    const Node *node = &writer->program->nodes[index];
    if (node->name != NONE)
        writer->global_of[node->name] = add_symbol(
            writer,
            (Elf64_Sym){add_name(writer, "g", node->name), ELF64_ST_INFO(node->binding, STT_OBJECT),
                        node->visibility, writer->section_of[index], writer->value_of[index], 8});
}

static void add_record(Writer *writer, uint32_t records, Elf64_Rela record, const Way *way) {
    const Elf64_Shdr *header = &writer->headers[records];
    append(&writer->contents[records], &record, header->sh_entsize);
    int64_t stored = way->form == BRANCH ? (record.r_addend - 4) / 4 : record.r_addend;
    if (!writer->explicit_addends)
        memcpy(writer->contents[header->sh_info].bytes + record.r_offset, &stored,
               way->high_type ? 4 : way->bytes);
}

static void add_reference(Writer *writer, uint32_t records, const Ref *ref, uint64_t offset) {
    int name = writer->program->nodes[ref->target].name;
    uint32_t symbol = name == NONE ? writer->marker_of[ref->target] + ref->by_section
                                   : global_symbol(writer, name);
    int64_t addend = ref->addend + (ref->by_section ? (int64_t)writer->value_of[ref->target] : 0);
    add_record(writer, records, (Elf64_Rela){offset, ELF64_R_INFO(symbol, ref->way->type), addend},
               ref->way);
    // The high half lies four bytes on, and must come from the same difference.
    if (ref->way->high_type)
        add_record(writer, records,
                   (Elf64_Rela){offset + 4, ELF64_R_INFO(symbol, ref->way->high_type),
                                addend + (ref->way->form == ADDRESS ? 0 : 4)},
                   ref->way);
}

static void add_references(Writer *writer, int index) {
    const Node *node = &writer->program->nodes[index];
    if (node->kind == STRING)
        return;
    bool rela = writer->explicit_addends;
    uint32_t records =
        add_section(writer, rela ? ".rela.n" : ".rel.n", index,
                    (Elf64_Shdr){.sh_type = rela ? SHT_RELA : SHT_REL,
                                 .sh_flags = node->is_comdat ? SHF_GROUP : 0,
                                 .sh_link = SYMTAB,
                                 .sh_info = writer->section_of[index],
                                 .sh_entsize = rela ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)});
    for (int i = 0; i < node->ref_count; i++)
        add_reference(writer, records, &node->refs[i], writer->value_of[index] + 8 + 8 * (size_t)i);
    if (!node->is_comdat)
        return;
    uint32_t words[] = {GRP_COMDAT, writer->section_of[index], records};
    Elf64_Shdr group = {.sh_type = SHT_GROUP, .sh_link = SYMTAB, .sh_entsize = 4};
    group.sh_info = writer->global_of[node->name];
    append(&writer->contents[add_section(writer, ".group", NONE, group)], words, sizeof words);
}

static void for_nodes(Writer *writer, void (*add)(Writer *, int)) {
    for (int i = 0; i < writer->program->node_count; i++)
        if (writer->program->nodes[i].file == writer->file)
            add(writer, i);
}

static Blob serialize(Writer *writer) {
    enum { AMDHSA = 64, CODE_OBJECT_V6 = 4, GFX1100 = 0x41 };
    Blob object = {0};
    append(&object, NULL, sizeof(Elf64_Ehdr));
    for (uint32_t i = 1; i < writer->section_count; i++) {
        Blob contents = writer->contents[i];
        writer->headers[i].sh_offset = append(&object, contents.bytes, contents.size);
        writer->headers[i].sh_size = contents.size;
        append(&object, NULL, -object.size % 8);
        free(contents.bytes);
    }
    Elf64_Ehdr header = {
        {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, AMDHSA, CODE_OBJECT_V6},
        ET_REL,
        EM_AMDGPU,
        EV_CURRENT,
        .e_shoff = append(&object, writer->headers, writer->section_count * sizeof(Elf64_Shdr)),
        .e_flags = GFX1100,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = writer->section_count,
        .e_shstrndx = STRTAB};
    memcpy(object.bytes, &header, sizeof header);
    return object;
}

static Blob write_object(Writer *writer) {
    add_section(writer, "", NONE, (Elf64_Shdr){0});
    add_section(writer, ".strtab", NONE, (Elf64_Shdr){.sh_type = SHT_STRTAB});
    add_section(
        writer, ".symtab", NONE,
        (Elf64_Shdr){.sh_type = SHT_SYMTAB, .sh_link = STRTAB, .sh_entsize = sizeof(Elf64_Sym)});
    add_section(writer, ".rodata.str1.1", NONE,
                (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_ALLOC | SHF_MERGE | SHF_STRINGS,
                             .sh_entsize = 1});
    add_symbol(writer, (Elf64_Sym){0});
    for_nodes(writer, add_contents);
    writer->headers[SYMTAB].sh_info = writer->contents[SYMTAB].size / sizeof(Elf64_Sym);
    for_nodes(writer, add_definition);
    for_nodes(writer, add_references);
    return serialize(writer);
}

Objects program_objects(const Program *program, bool explicit_addends) {
    Objects objects = {.count = program->file_count};
    Writer *writer = malloc(sizeof *writer);
    for (int file = 0; file < objects.count; file++) {
        *writer = (Writer){program, file, explicit_addends};
        objects.items[file] = write_object(writer);
    }
    free(writer);
    return objects;
}

void objects_free(Objects objects) {
    for (int i = 0; i < objects.count; i++)
        free(objects.items[i].bytes);
}
