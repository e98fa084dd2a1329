// Numbers the sections and symbols, builds their tables, and has libelf write the file.
//
// The order is that of LLVM's objects: one string table for all names, each group before its first
// member, each relocation section after its target, and the symbol table last.
#include "as/object.h"

#include "as/fixups.h"
#include "as/report.h"
#include "as/symbols.h"

#include <errno.h>
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

// A section keeps its alignment in memory; in the file, more than this would only add padding.
enum { STRTAB_INDEX = 1, MAX_FILE_ALIGN = 4096 };

typedef struct {
    Elf64_Shdr header;
    const void *bytes;
} Piece;

typedef struct {
    Assembler *as;
    Task *task;
    Buffer names;
    VEC(Elf64_Sym) symbols;
    IndexVec wide_indices; // One for each symbol: SHT_SYMTAB_SHNDX.
    bool needs_wide_indices;
    uint32_t first_global, symtab_index;
    VEC(Piece) pieces; // From section 1.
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

static void add_piece(Writer *writer, const char *prefix, Str name, Elf64_Shdr header,
                      const void *bytes) {
    header.sh_name = add_name(writer, prefix, name);
    VEC_PUSH(writer->task, writer->pieces, (Piece){header, bytes});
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
    add_piece(writer, "", STR(".group"), header, words.items);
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
    add_piece(writer, rela ? ".rela" : ".rel", section->name, header, bytes.items);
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
    add_piece(writer, "", section->name, header, section->bytes.items);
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
    add_piece(writer, "", STR(".llvm_addrsig"), header, bytes.items);
}

static void add_symbol_sections(Writer *writer) {
    size_t count = writer->symbols.count;
    Elf64_Shdr table = {.sh_type = SHT_SYMTAB,
                        .sh_size = count * sizeof(Elf64_Sym),
                        .sh_link = STRTAB_INDEX,
                        .sh_info = writer->first_global,
                        .sh_addralign = 8,
                        .sh_entsize = sizeof(Elf64_Sym)};
    add_piece(writer, "", STR(".symtab"), table, writer->symbols.items);
    Elf64_Shdr wide = {.sh_type = SHT_SYMTAB_SHNDX,
                       .sh_size = 4 * count,
                       .sh_link = writer->symtab_index,
                       .sh_addralign = 4,
                       .sh_entsize = 4};
    if (writer->needs_wide_indices)
        add_piece(writer, "", STR(".symtab_shndx"), wide, writer->wide_indices.items);
}

// libelf writes only to a descriptor, so it gets one that is backed by memory.
typedef struct {
    Elf *elf;
    int fd;
    bool is_open;
} Scratch;

static void release_scratch(void *state) {
    Scratch *scratch = state;
    elf_end(scratch->elf);
    if (scratch->is_open)
        close(scratch->fd);
    *scratch = (Scratch){0};
}

static void *checked(Writer *writer, void *result) {
    if (!result)
        diag_fail(writer->task, MSG_CANNOT_WRITE, "cannot build the object: %s", elf_errmsg(-1));
    return result;
}

static _Noreturn void fail_system(Writer *writer) {
    diag_fail(writer->task, MSG_CANNOT_WRITE, "cannot build the object: %s",
              diag_strerror(writer->task, errno));
}

// Returns the offset after the piece.
static uint64_t give_piece(Writer *writer, Elf *elf, const Piece *piece, uint64_t offset) {
    Elf_Scn *section = checked(writer, elf_newscn(elf));
    Elf64_Shdr *header = checked(writer, elf64_getshdr(section));
    *header = piece->header;
    header->sh_offset = align_up(offset, min_u64(header->sh_addralign, MAX_FILE_ALIGN));
    if (header->sh_type == SHT_NOBITS || !header->sh_size)
        return header->sh_offset;
    Elf_Data *data = checked(writer, elf_newdata(section));
    *data = (Elf_Data){(void *)piece->bytes, ELF_T_BYTE, EV_CURRENT, header->sh_size, 0, 1};
    return header->sh_offset + header->sh_size;
}

static Str write_pieces(Writer *writer) {
    const Assembler *as = writer->as;
    Scratch *scratch = task_defer(writer->task, release_scratch, sizeof(Scratch));
    scratch->fd = memfd_create("object", MFD_CLOEXEC);
    if (!(scratch->is_open = scratch->fd >= 0))
        fail_system(writer);
    elf_version(EV_CURRENT);
    Elf *elf = scratch->elf = checked(writer, elf_begin(scratch->fd, ELF_C_WRITE, NULL));
    elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);

    Target target = target_make(as->os_abi, as->code_object_version, as->target_id);
    Elf64_Ehdr *header = checked(writer, elf64_newehdr(elf));
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_ident[EI_OSABI] = target.os_abi;
    header->e_ident[EI_ABIVERSION] = target.abi_version;
    header->e_type = ET_REL;
    header->e_machine = EM_AMDGPU;
    header->e_version = EV_CURRENT;
    header->e_flags = target.flags;
    header->e_shstrndx = STRTAB_INDEX;
    uint64_t offset = sizeof *header;
    VEC_EACH (piece, writer->pieces)
        offset = give_piece(writer, elf, piece, offset);
    header->e_shoff = align_up(offset, 8);

    int64_t size = elf_update(elf, ELF_C_WRITE);
    char *bytes = checked(writer, size < 0 ? NULL : RAW_ARRAY(writer->task, char, (size_t)size));
    if (pread(scratch->fd, bytes, (size_t)size, 0) != size)
        fail_system(writer);
    release_scratch(scratch);
    return (Str){bytes, (size_t)size};
}

Str write_object(Assembler *as) {
    Writer writer = {as, as->task};
    add_name(&writer, "", STR(""));
    number_sections(&writer);
    build_symbol_table(&writer);
    add_piece(&writer, "", STR(".strtab"), (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1},
              NULL);
    VEC_EACH (section, as->sections)
        add_section(&writer, *section);
    if (as->has_addrsig)
        add_addrsig(&writer);
    add_symbol_sections(&writer);
    writer.pieces.items[0].header.sh_size = writer.names.count;
    writer.pieces.items[0].bytes = writer.names.items;
    return write_pieces(&writer);
}
