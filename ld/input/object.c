// Parses a relocatable object into its sections, groups and symbols, and validates them. Only the
// relocation records are left to be checked where they are read.
#include "input/object.h"

#include "base/diag.h"
#include "container/container.h"
#include "input/crel.h"
#include "input/tables.h"
#include "model/section.h"

#include <inttypes.h>

// Whether a header only describes other sections, and so gets no Section of its own.
static bool is_table(const ElfSection *header) {
    switch (header->sh_type) {
    case SHT_STRTAB: // .amdgpu.strtab is data.
        return !(header->sh_flags & (SHF_EXCLUDE | SHF_ALLOC));
    case SHT_NULL:
    case SHT_SYMTAB:
    case SHT_SYMTAB_SHNDX:
    case SHT_REL:
    case SHT_RELA:
    case SHT_CREL:
    case SHT_GROUP:
    case SHT_LLVM_ADDRSIG:
        return true;
    default:
        return false;
    }
}

static bool is_left_out(const Config *config, const Section *section) {
    if (section->flags & SHF_EXCLUDE || section->type == SHT_LLVM_DEPENDENT_LIBRARIES)
        return !config->relocatable;
    // From -r --build-id. Tools would take it for the id of this output.
    if (section->type == SHT_NOTE && text_equal(section->name, ".note.gnu.build-id"))
        return true;
    if (section->flags & SHF_ALLOC)
        return false;
    return (config->strip != STRIP_NONE && !config->split_debug && section->is_debug) ||
           (section->size == 0 && text_equal(section->name, ".note.GNU-stack"));
}

static SectionKind kind_of(const Config *config, const Section *section) {
    if (section->type == SHT_NOBITS || section->size == 0)
        return SECTION_PLAIN;
    bool merges = config->relocatable || !config->optimize.is_set || config->optimize.value > 0;
    if ((section->flags & (SHF_MERGE | SHF_WRITE | SHF_LINK_ORDER)) == SHF_MERGE &&
        section->entsize && section->type == SHT_PROGBITS && merges)
        return SECTION_MERGE;
    if (section->name[1] == 'e' && text_equal(section->name, ".eh_frame") && !config->relocatable &&
        (section->flags & (SHF_ALLOC | SHF_LINK_ORDER)) == SHF_ALLOC)
        return SECTION_EH_FRAME;
    return SECTION_PLAIN;
}

// Returns what is wrong with a header, or null.
static const char *header_fault(const InputFile *file, const ElfSection *header) {
    uint64_t flags = header->sh_flags;
    if (header->sh_addralign & (header->sh_addralign - 1))
        return "its alignment is not a power of two";
    if (header->sh_addralign > MAX_ALIGNMENT)
        return "its alignment is over the limit of 1 GiB";
    if (header->sh_size > MAX_SECTION_SIZE)
        return "its size is over the limit of 512 GiB";
    if (flags & SHF_TLS)
        return "AMDGPU has no thread-local storage";
    if (flags & SHF_COMPRESSED && (flags & SHF_ALLOC || header->sh_type != SHT_PROGBITS))
        return "only unloaded SHT_PROGBITS sections may be compressed";
    if (flags & SHF_LINK_ORDER && header->sh_link >= file->header_count)
        return "its sh_link names no section";
    if (header->sh_entsize > UINT32_MAX)
        return "its sh_entsize is too large";
    return NULL;
}

// The ELF specification leaves it to the section's flags whether a linker may pass on a type that
// it does not know.
static bool is_known_type(const ElfSection *header) {
    uint32_t type = header->sh_type;
    if (type >= SHT_LOUSER)
        return !(header->sh_flags & SHF_ALLOC);
    if (type >= SHT_LOOS)
        return type >= SHT_LOPROC || !(header->sh_flags & SHF_OS_NONCONFORMING);
    return type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_NOTE || type == SHT_STRTAB ||
           (type >= SHT_INIT_ARRAY && type <= SHT_PREINIT_ARRAY);
}

static void add_section(Task *task, const Config *config, InputFile *file, uint32_t index,
                        Str names) {
    const ElfSection *header = &file->headers[index];
    if (header->sh_name >= names.size)
        tables_reject(task, file, "the name of section %" PRIu32 " is outside the string table",
                      index);
    const char *name = names.data + header->sh_name;
    bool is_on_disk = file_left_on_disk(file, index);
    const char *fault = header_fault(file, header);
    if (fault)
        tables_reject(task, file, "section %s: %s", name, fault);

    Section *section = &file->sections[file->section_count++];
    *section = (Section){
        .file = file,
        .name = name,
        .bytes_if_loaded =
            header->sh_type == SHT_NOBITS || is_on_disk ? NULL : tables_contents(file, header).data,
        .size = header->sh_size,
        .flags = (uint32_t)header->sh_flags,
        .type = header->sh_type,
        .align_log2 = (uint8_t)__builtin_ctzll(max_u64(header->sh_addralign, 1)),
        .is_debug = !(header->sh_flags & SHF_ALLOC) && text_after(name, ".debug"),
        .is_on_disk = is_on_disk,
        .is_text = section_name_has_stem(name, ".text"),
        .index = index,
        .entsize = (uint32_t)header->sh_entsize,
    };
    section->kind = (uint8_t)(*name ? kind_of(config, section) : SECTION_PLAIN);
    if (section->kind == SECTION_EH_FRAME) {
        if (file->eh_frame)
            tables_reject(task, file, "it has more than one .eh_frame section");
        file->eh_frame = section;
    }
    if (is_left_out(config, section))
        section_set_state(section, SECTION_DISCARDED);
    else if (!is_known_type(header))
        diag_warn(task, MSG_UNKNOWN_SECTION_TYPE,
                  "%s: unknown section type 0x%" PRIx32 "; it is linked as plain data",
                  section_label(task, section), section->type);
    file->has_link_order |= (section->flags & SHF_LINK_ORDER) != 0;
    file->section_at[index] = section;
}

static void attach_relocations(Task *task, InputFile *file, uint32_t index) {
    const ElfSection *header = &file->headers[index];
    Section *section =
        header->sh_info < file->header_count ? file->section_at[header->sh_info] : NULL;
    if (section && section->type == SHT_NOTE)
        tables_reject(task, file, "section %s: relocations in notes are not supported",
                      section->name);
    if (!section || !section_has_bytes(section) || section->relocs)
        tables_reject(task, file,
                      "section %" PRIu32 " holds relocations for section %" PRIu32
                      ", which cannot take them",
                      index, header->sh_info);
    if (header->sh_type == SHT_CREL) {
        crel_attach(task, file, index, section);
    } else {
        section->has_addends = header->sh_type == SHT_RELA;
        section->relocs = tables_contents(file, header).data;
        section->reloc_count = tables_record_count(
            task, file, index, section->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel));
    }
    // Equal bytes need not mean equal entries once they are relocated.
    if (section->kind == SECTION_MERGE && section->reloc_count)
        section->kind = SECTION_PLAIN;
}

static void add_group(Task *task, InputFile *file, uint32_t index) {
    const ElfSection *header = &file->headers[index];
    const char *words = tables_contents(file, header).data;
    uint32_t count = tables_record_count(task, file, index, sizeof(uint32_t));
    if (count == 0 || load32(words) & ~(uint32_t)GRP_COMDAT ||
        header->sh_info >= file->symbol_count)
        tables_reject(task, file, "the group in section %" PRIu32 " has bad flags or no signature",
                      index);
    file->groups[file->group_count++] =
        (Group){.header = index,
                .signature = header->sh_info,
                .member_count = count - 1,
                // Without a signature it is the copy of no other.
                .is_comdat = load32(words) == GRP_COMDAT && header->sh_info,
                .members = words + sizeof(uint32_t)};
    for (uint32_t i = 1; i < count; i++) {
        uint32_t member = load32(words + sizeof(uint32_t) * i);
        Section *section = member < file->header_count ? file->section_at[member] : NULL;
        if (member >= file->header_count || (section && section->group))
            tables_reject(task, file,
                          "the group in section %" PRIu32 " cannot have section %" PRIu32
                          " as a member",
                          index, member);
        if (section)
            section->group = file->group_count;
    }
}

static void read_table(Task *task, InputFile *file, uint32_t index) {
    const ElfSection *header = &file->headers[index];
    switch (header->sh_type) {
    case SHT_REL:
    case SHT_RELA:
    case SHT_CREL:
        attach_relocations(task, file, index);
        break;
    case SHT_GROUP:
        add_group(task, file, index);
        break;
    case SHT_SYMTAB_SHNDX:
        if (tables_record_count(task, file, index, sizeof(uint32_t)) != file->symbol_count)
            tables_reject(task, file, "SHT_SYMTAB_SHNDX does not have one entry per symbol");
        file->extended_indices = tables_contents(file, header).data;
        break;
    case SHT_LLVM_ADDRSIG:
        file->address_significance = header;
        break;
    }
}

// Returns what is wrong with a common or LDS symbol, or null.
static const char *tentative_fault(const InputFile *file, uint32_t index) {
    const ElfSymbol *symbol = &file->elf_symbols[index];
    if (index < file->first_global)
        return "a common or LDS symbol cannot be local";
    if (!is_power_of_two(symbol->st_value) || symbol->st_value > MAX_ALIGNMENT)
        return "its alignment is not a power of two up to 1 GiB";
    return symbol->st_size > MAX_SECTION_SIZE ? "its size is over the limit of 512 GiB" : NULL;
}

static const char *symbol_fault(InputFile *file, uint32_t index) {
    uint32_t at = file->elf_symbols[index].st_shndx;
    if (at == SHN_UNDEF)
        return index && index < file->first_global ? "a local symbol cannot be undefined" : NULL;
    if (at == SHN_ABS)
        return NULL;
    if (at == SHN_COMMON || at == SHN_AMDGPU_LDS) {
        *(at == SHN_COMMON ? &file->has_common : &file->has_lds) = true;
        return tentative_fault(file, index);
    }
    if (at == SHN_XINDEX && file->extended_indices)
        at = load32(file->extended_indices + sizeof(uint32_t) * index);
    else if (at >= SHN_LORESERVE)
        return "its section index has no meaning for AMDGPU";
    if (at >= file->header_count || (index >= file->first_global && !file->section_at[at]))
        return "its section index names no section";
    return NULL;
}

static void check_symbol(Task *task, InputFile *file, uint32_t index) {
    const char *fault = symbol_fault(file, index);
    if (fault)
        tables_reject(task, file, "symbol '%s': %s", file_symbol_name(file, index), fault);
}

static void check_symbols(Task *task, InputFile *file) {
    // Locals may be millions, and mostly share the section of the one before, which is checked.
    uint32_t listable = 0, checked = UINT32_MAX;
    for (uint32_t i = 0; i < file->first_global; i++) {
        const ElfSymbol *symbol = &file->elf_symbols[i];
        bool may_be_listed = i > 0 && ELF64_ST_TYPE(symbol->st_info) != STT_SECTION;
        if (symbol->st_shndx == checked) {
            listable += may_be_listed;
            continue;
        }
        check_symbol(task, file, i);
        Section *section = may_be_listed ? file_symbol_section(file, i) : NULL;
        listable += section || (may_be_listed && symbol->st_shndx == SHN_ABS);
        if (section) {
            section->has_locals = true;
            checked = symbol->st_shndx == SHN_XINDEX ? UINT32_MAX : symbol->st_shndx;
        }
    }
    file->listable_locals = listable;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++)
        check_symbol(task, file, i);
}

bool object_defined_names(Task *task, const InputFile *file, StrVec *names) {
    InputFile copy = *file;
    tables_read_headers(task, &copy);
    for (uint32_t i = 1; i < copy.header_count; i++)
        if (copy.headers[i].sh_type == SHT_SYMTAB)
            tables_read_symbols(task, &copy, i);
    for (uint32_t i = copy.first_global; i < copy.symbol_count; i++) {
        if (copy.elf_symbols[i].st_shndx == SHN_UNDEF)
            continue;
        if (strchr(file_symbol_name(&copy, i), '@'))
            return false;
        VEC_PUSH(task, *names, str_of(file_symbol_name(&copy, i)));
    }
    return true;
}

static void inflate_again(Task *task, InputFile *file) {
    ImageVec images = package_images(task, file->compressed->package, INFLATE_TO_SCRATCH);
    VEC_EACH (image, images) {
        if (image->offset == file->compressed->offset && image->bytes.size == file->bytes.size) {
            file->bytes.data = arena_copy(task, image->bytes);
            return;
        }
    }
    tables_reject(task, file, "it changed while it was being linked");
}

void object_parse(Task *task, const Config *config, InputFile *file) {
    if (file->compressed)
        inflate_again(task, file);
    Str names = tables_read_headers(task, file);
    size_t section_count = 0, group_count = 0;
    for (uint32_t i = 1; i < file->header_count; i++) {
        const ElfSection *header = &file->headers[i];
        section_count += !is_table(header);
        group_count += header->sh_type == SHT_GROUP;
        if (header->sh_type == SHT_SYMTAB)
            tables_read_symbols(task, file, i);
    }
    file->section_at = NEW_ARRAY(task, Section *, file->header_count);
    file->sections = RAW_ARRAY(task, Section, section_count);
    file->groups = RAW_ARRAY(task, Group, group_count);
    for (uint32_t i = 1; i < file->header_count; i++)
        if (!is_table(&file->headers[i]))
            add_section(task, config, file, i, names);
    for (uint32_t i = 1; i < file->header_count; i++)
        if (!file->section_at[i])
            read_table(task, file, i);
    check_symbols(task, file);
    file->is_parsed = true;
}
