// Numbers the sections and symbols, builds their tables, and lays out the object file.
//
// The order is that of LLVM's objects: one string table for all names, each group before its first
// member, each relocation section after its target, and the symbol table last.
#include "as/object.h"

#include "as/fixups.h"
#include "as/report.h"
#include "as/symbols.h"

// A section keeps its alignment in memory; in the file, more than this would only add padding.
enum { STRTAB_INDEX = 1, MAX_FILE_ALIGN = 4096 };

typedef struct {
    Elf64_Shdr header;
    const void *bytes;
} FileSection;

typedef struct {
    Assembler *as;
    Task *task;
    Buffer names;
    VEC(Elf64_Sym) symbols;
    IndexVec wide_indices; // One for each symbol: SHT_SYMTAB_SHNDX.
    bool needs_wide_indices;
    uint32_t first_global, symtab_index;
    VEC(FileSection) sections; // From section 1.
} Writer;

static uint32_t add_name(Writer *writer, const char *prefix, Str name) {
    size_t offset = writer->names.count;
    buffer_add_text(writer->task, &writer->names, prefix);
    buffer_add(writer->task, &writer->names, name.data, name.size);
    VEC_PUSH(writer->task, writer->names, '\0');
    return (uint32_t)offset;
}

static void number_sections(Writer *writer) {
    uint32_t next = STRTAB_INDEX + 1;
    VEC_EACH (it, writer->as->sections) {
        AsSection *section = *it;
        if (section->group && !section->group->index)
            section->group->index = next++;
        section->index = next++;
        next += section->records.count > 0;
    }
    writer->symtab_index = next + writer->as->has_addrsig;
}

// `section` is 0 for a symbol that is in none.
static void add_symbol(Writer *writer, AsSymbol *symbol, uint8_t binding, uint32_t section) {
    static const uint16_t special[] = {[SYM_UNDEFINED] = SHN_UNDEF,
                                       [SYM_LABEL] = SHN_ABS,
                                       [SYM_VARIABLE] = SHN_ABS,
                                       [SYM_COMMON] = SHN_COMMON,
                                       [SYM_LDS] = SHN_AMDGPU_LDS};
    bool wide = section >= SHN_LORESERVE;
    Elf64_Sym entry = {
        .st_name = symbol->type == STT_SECTION ? 0 : add_name(writer, "", symbol->name),
        .st_info = (uint8_t)ELF64_ST_INFO(binding, symbol->type),
        .st_other = symbol->visibility,
        .st_shndx = wide      ? SHN_XINDEX
                    : section ? (uint16_t)section
                              : special[symbol->kind],
        .st_value = symbol->value,
        .st_size = symbol->size,
    };
    symbol->index = (uint32_t)writer->symbols.count;
    VEC_PUSH(writer->task, writer->symbols, entry);
    VEC_PUSH(writer->task, writer->wide_indices, wide ? section : 0);
    writer->needs_wide_indices |= wide;
}

static void add_symbols(Writer *writer, bool locals) {
    VEC_EACH (it, writer->as->symbols) {
        AsSymbol *symbol = *it;
        uint8_t binding = symbol_binding(symbol);
        bool exported = symbol->has_binding && binding != STB_LOCAL;
        if (!symbol->index && (binding == STB_LOCAL) == locals &&
            (!symbol->temporary || symbol->needed || exported))
            add_symbol(writer, symbol, binding, symbol->section ? symbol->section->index : 0);
    }
}

// A temporary label is not in the table, so its section stands for it.
static AsSymbol *significant_symbol(const Assembler *as, Str name) {
    AsSymbol *symbol = strmap_get(&as->symbol_names, name);
    return symbol && symbol->temporary && symbol->section ? symbol->section->symbol : symbol;
}

static void build_symbol_table(Writer *writer) {
    Assembler *as = writer->as;
    VEC_PUSH(writer->task, writer->symbols, (Elf64_Sym){0});
    VEC_PUSH(writer->task, writer->wide_indices, 0);
    // The locals that follow a file symbol belong to it, so the first one leads them all.
    VEC_EACH (it, as->symbols) {
        if ((*it)->type == STT_FILE) {
            add_symbol(writer, *it, STB_LOCAL, 0);
            break;
        }
    }
    VEC_EACH (it, as->groups) {
        AsSymbol *signature = (*it)->signature;
        signature->needed = true;
        if (signature->kind == SYM_UNDEFINED && !signature->mentioned)
            add_symbol(writer, signature, STB_LOCAL, (*it)->index);
    }
    VEC_EACH (name, as->significant) {
        AsSymbol *symbol = significant_symbol(as, *name);
        if (symbol && symbol->type == STT_SECTION)
            symbol->needed = true;
    }
    add_symbols(writer, true);
    writer->first_global = (uint32_t)writer->symbols.count;
    add_symbols(writer, false);
}

static void add_file_section(Writer *writer, const char *prefix, Str name, Elf64_Shdr header,
                             const void *bytes) {
    header.sh_name = add_name(writer, prefix, name);
    VEC_PUSH(writer->task, writer->sections, (FileSection){header, bytes});
}

static void add_group(Writer *writer, const AsGroup *group) {
    IndexVec words = {0};
    VEC_PUSH(writer->task, words, group->comdat ? GRP_COMDAT : 0);
    VEC_EACH (member, group->members) {
        VEC_PUSH(writer->task, words, (*member)->index);
        if ((*member)->records.count)
            VEC_PUSH(writer->task, words, (*member)->index + 1);
    }
    Elf64_Shdr header = {.sh_type = SHT_GROUP,
                         .sh_size = 4 * words.count,
                         .sh_link = writer->symtab_index,
                         .sh_info = group->signature->index,
                         .sh_addralign = 4,
                         .sh_entsize = 4};
    add_file_section(writer, "", STR(".group"), header, words.items);
}

static void add_records(Writer *writer, const AsSection *section) {
    bool rela = writer->as->os_abi == ELFOSABI_AMDGPU_HSA;
    size_t size = rela ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    Buffer bytes = {0};
    VEC_EACH (record, section->records) {
        ElfReloc entry = {record->offset, record->row->type,
                          record->symbol ? record->symbol->index : 0, record->addend};
        buffer_add(writer->task, &bytes, &entry, size);
    }
    Elf64_Shdr header = {.sh_type = rela ? SHT_RELA : SHT_REL,
                         .sh_flags = SHF_INFO_LINK | (section->flags & SHF_GROUP),
                         .sh_size = bytes.count,
                         .sh_link = writer->symtab_index,
                         .sh_info = section->index,
                         .sh_addralign = 8,
                         .sh_entsize = size};
    add_file_section(writer, rela ? ".rela" : ".rel", section->name, header, bytes.items);
}

static void add_section(Writer *writer, const AsSection *section) {
    const AsSymbol *linked = section->linked_to;
    if (linked && !linked->section)
        as_fail(writer->as, section->place,
                "the linked symbol '%.*s' is in no section of this file", STR_ARG(linked->name));
    if (section->group && section->group->index + 1 == section->index)
        add_group(writer, section->group);
    Elf64_Shdr header = {.sh_type = section->type,
                         .sh_flags = section->flags,
                         .sh_size = section->size,
                         .sh_link = linked ? linked->section->index : 0,
                         .sh_addralign = section->align,
                         .sh_entsize = section->entry_size};
    add_file_section(writer, "", section->name, header, section->bytes.items);
    if (section->records.count)
        add_records(writer, section);
}

static void add_addrsig(Writer *writer) {
    Buffer bytes = {0};
    VEC_EACH (name, writer->as->significant) {
        const AsSymbol *symbol = significant_symbol(writer->as, *name);
        char leb[MAX_LEB_SIZE];
        if (symbol && symbol->index)
            buffer_add(writer->task, &bytes, leb, encode_leb(leb, symbol->index, false, 0));
    }
    Elf64_Shdr header = {.sh_type = SHT_LLVM_ADDRSIG,
                         .sh_flags = SHF_EXCLUDE,
                         .sh_size = bytes.count,
                         .sh_link = writer->symtab_index,
                         .sh_addralign = 1};
    add_file_section(writer, "", STR(".llvm_addrsig"), header, bytes.items);
}

static void add_symbol_sections(Writer *writer) {
    size_t count = writer->symbols.count;
    Elf64_Shdr table = {.sh_type = SHT_SYMTAB,
                        .sh_size = count * sizeof(Elf64_Sym),
                        .sh_link = STRTAB_INDEX,
                        .sh_info = writer->first_global,
                        .sh_addralign = 8,
                        .sh_entsize = sizeof(Elf64_Sym)};
    add_file_section(writer, "", STR(".symtab"), table, writer->symbols.items);
    Elf64_Shdr wide = {.sh_type = SHT_SYMTAB_SHNDX,
                       .sh_size = 4 * count,
                       .sh_link = writer->symtab_index,
                       .sh_addralign = 4,
                       .sh_entsize = 4};
    if (writer->needs_wide_indices)
        add_file_section(writer, "", STR(".symtab_shndx"), wide, writer->wide_indices.items);
}

static Str lay_out_file(Writer *writer) {
    uint64_t offset = sizeof(Elf64_Ehdr), count = writer->sections.count + 1;
    VEC_EACH (section, writer->sections) {
        Elf64_Shdr *header = &section->header;
        offset = header->sh_offset =
            align_up(offset, min_u64(header->sh_addralign, MAX_FILE_ALIGN));
        offset += header->sh_type == SHT_NOBITS ? 0 : header->sh_size;
    }
    const Assembler *as = writer->as;
    Target target = target_make(as->os_abi, as->code_object_version, as->target_id);
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                     EV_CURRENT, target.os_abi, target.abi_version},
                         .e_type = ET_REL,
                         .e_machine = EM_AMDGPU,
                         .e_version = EV_CURRENT,
                         .e_shoff = align_up(offset, 8),
                         .e_flags = target.flags,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = count < SHN_LORESERVE ? (uint16_t)count : 0,
                         .e_shstrndx = STRTAB_INDEX};
    size_t size = header.e_shoff + count * sizeof(Elf64_Shdr);
    char *bytes = arena_zeroed(writer->task, size, 1, _Alignof(Elf64_Shdr));
    memcpy(bytes, &header, sizeof header);
    Elf64_Shdr *table = (Elf64_Shdr *)(bytes + header.e_shoff);
    table->sh_size = header.e_shnum ? 0 : count; // A count that e_shnum cannot hold goes here.
    VEC_EACH (section, writer->sections) {
        *++table = section->header;
        if (table->sh_type != SHT_NOBITS && table->sh_size)
            memcpy(bytes + table->sh_offset, section->bytes, table->sh_size);
    }
    return (Str){bytes, size};
}

Str write_object(Assembler *as) {
    Writer writer = {as, as->task};
    add_name(&writer, "", STR(""));
    number_sections(&writer);
    build_symbol_table(&writer);
    add_file_section(&writer, "", STR(".strtab"),
                     (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1}, NULL);
    VEC_EACH (section, as->sections)
        add_section(&writer, *section);
    if (as->has_addrsig)
        add_addrsig(&writer);
    add_symbol_sections(&writer);
    writer.sections.items[0].header.sh_size = writer.names.count;
    writer.sections.items[0].bytes = writer.names.items;
    return lay_out_file(&writer);
}
