// Views of the header and the tables: sections, segments, symbols, tags, relocations and groups.
#include "dump.h"

// clang-format off
static const Name file_types[] = {{ET_REL, "REL"}, {ET_EXEC, "EXEC"}, {ET_DYN, "DYN"}, {0}};
static const Name os_abis[] = {{0, "none"}, {64, "amdhsa"}, {65, "amdpal"}, {66, "mesa3d"}, {0}};
static const Name section_types[] = {
    {SHT_PROGBITS, "PROGBITS"}, {SHT_SYMTAB, "SYMTAB"}, {SHT_STRTAB, "STRTAB"}, {SHT_RELA, "RELA"},
    {SHT_HASH, "HASH"}, {SHT_DYNAMIC, "DYNAMIC"}, {SHT_NOTE, "NOTE"}, {SHT_NOBITS, "NOBITS"},
    {SHT_REL, "REL"}, {SHT_DYNSYM, "DYNSYM"}, {SHT_INIT_ARRAY, "INIT_ARRAY"},
    {SHT_FINI_ARRAY, "FINI_ARRAY"}, {SHT_PREINIT_ARRAY, "PREINIT_ARRAY"}, {SHT_GROUP, "GROUP"},
    {SHT_SYMTAB_SHNDX, "SYMTAB_SHNDX"}, {SHT_GNU_HASH, "GNU_HASH"}, {SHT_GNU_verdef, "VERDEF"},
    {SHT_GNU_verneed, "VERNEED"}, {SHT_GNU_versym, "VERSYM"}, {0}};
static const Name section_flags[] = {
    {SHF_WRITE, "W"}, {SHF_ALLOC, "A"}, {SHF_EXECINSTR, "X"}, {SHF_MERGE, "M"}, {SHF_STRINGS, "S"},
    {SHF_INFO_LINK, "I"}, {SHF_LINK_ORDER, "L"}, {SHF_GROUP, "G"}, {SHF_TLS, "T"},
    {SHF_COMPRESSED, "C"}, {SHF_GNU_RETAIN, "R"}, {SHF_EXCLUDE, "E"}, {0}};
static const Name segment_types[] = {
    {PT_NULL, "NULL"}, {PT_LOAD, "LOAD"}, {PT_DYNAMIC, "DYNAMIC"}, {PT_INTERP, "INTERP"},
    {PT_NOTE, "NOTE"}, {PT_PHDR, "PHDR"}, {PT_GNU_EH_FRAME, "GNU_EH_FRAME"},
    {PT_GNU_STACK, "GNU_STACK"}, {PT_GNU_RELRO, "GNU_RELRO"}, {0}};
static const Name segment_flags[] = {{PF_R, "R"}, {PF_W, "W"}, {PF_X, "X"}, {0}};
static const Name symbol_types[] = {
    {STT_NOTYPE, "NOTYPE"}, {STT_OBJECT, "OBJECT"}, {STT_FUNC, "FUNC"}, {STT_SECTION, "SECTION"},
    {STT_FILE, "FILE"}, {STT_COMMON, "COMMON"}, {10, "HSA_KERNEL"}, {0}};
static const Name bindings[] = {
    {STB_LOCAL, "LOCAL"}, {STB_GLOBAL, "GLOBAL"}, {STB_WEAK, "WEAK"}, {10, "UNIQUE"}, {0}};
static const Name visibilities[] = {
    {STV_DEFAULT, "DEFAULT"}, {STV_INTERNAL, "INTERNAL"}, {STV_HIDDEN, "HIDDEN"},
    {STV_PROTECTED, "PROTECTED"}, {0}};
static const Name special_sections[] = {
    {SHN_UNDEF, "UND"}, {SHN_ABS, "ABS"}, {SHN_COMMON, "COMMON"}, {SECTION_LDS, "LDS"}, {0}};
static const Name string_tags[] = {
    {DT_NEEDED, "NEEDED"}, {DT_SONAME, "SONAME"}, {DT_RPATH, "RPATH"}, {DT_RUNPATH, "RUNPATH"}, {0}};
static const Name address_tags[] = {
    {DT_HASH, "HASH"}, {DT_GNU_HASH, "GNU_HASH"}, {DT_STRTAB, "STRTAB"}, {DT_SYMTAB, "SYMTAB"},
    {DT_RELA, "RELA"}, {DT_REL, "REL"}, {DT_INIT, "INIT"}, {DT_FINI, "FINI"},
    {DT_INIT_ARRAY, "INIT_ARRAY"}, {DT_FINI_ARRAY, "FINI_ARRAY"},
    {DT_PREINIT_ARRAY, "PREINIT_ARRAY"}, {DT_VERSYM, "VERSYM"}, {DT_VERDEF, "VERDEF"},
    {DT_VERNEED, "VERNEED"}, {0}};
static const Name number_tags[] = {
    {DT_NULL, "NULL"}, {DT_RELASZ, "RELASZ"}, {DT_RELAENT, "RELAENT"}, {DT_RELACOUNT, "RELACOUNT"},
    {DT_STRSZ, "STRSZ"}, {DT_SYMENT, "SYMENT"}, {DT_DEBUG, "DEBUG"}, {DT_TEXTREL, "TEXTREL"},
    {DT_INIT_ARRAYSZ, "INIT_ARRAYSZ"}, {DT_FINI_ARRAYSZ, "FINI_ARRAYSZ"},
    {DT_PREINIT_ARRAYSZ, "PREINIT_ARRAYSZ"}, {DT_FLAGS, "FLAGS"}, {DT_FLAGS_1, "FLAGS_1"},
    {DT_VERDEFNUM, "VERDEFNUM"}, {DT_VERNEEDNUM, "VERNEEDNUM"}, {0}};
// clang-format on

static void print_flags(const Name *names, uint64_t flags) {
    if (!flags)
        putchar('-');
    for (; names->name; flags &= ~names++->value)
        if (flags & names->value)
            fputs(names->name, stdout);
    if (flags)
        printf("|%#lx", flags);
}

static const char *section_name(const Image *image, uint64_t index) {
    return index < image->section_count ? image->sections[index].name : "?";
}

void show_header(const Image *image, const char *argument) {
    (void)argument;
    print_name(file_types, image->header.e_type);
    putchar(' ');
    print_name(os_abis, image->header.e_ident[EI_OSABI]);
    printf(" abi=%u flags=%#x entry=", image->header.e_ident[EI_ABIVERSION], image->header.e_flags);
    if (image->header.e_entry)
        print_address(image, image->header.e_entry);
    puts(image->header.e_entry ? "" : "0");
}

void show_sections(const Image *image, const char *patterns) {
    for (size_t i = 1; i < image->section_count; i++) {
        const GElf_Shdr *header = &image->sections[i].header;
        if (!matches(patterns, image->sections[i].name))
            continue;
        printf("%s ", image->sections[i].name);
        print_name(section_types, header->sh_type);
        putchar(' ');
        print_flags(section_flags, header->sh_flags);
        printf(" align=%lu", header->sh_addralign);
        // The sizes of these tables hang on the version string and on how names are shared.
        if (header->sh_type != SHT_STRTAB && strcmp(image->sections[i].name, ".comment") != 0)
            printf(" size=%lu", image->sections[i].size);
        if (header->sh_flags & SHF_MERGE)
            printf(" entsize=%lu", header->sh_entsize);
        if (header->sh_link)
            printf(" link=%s", section_name(image, header->sh_link));
        if (header->sh_flags & SHF_INFO_LINK)
            printf(" info=%s", section_name(image, header->sh_info));
        putchar('\n');
    }
}

void show_layout(const Image *image, const char *patterns) {
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *section = &image->sections[i];
        if (patterns ? matches(patterns, section->name) : section->header.sh_flags & SHF_ALLOC)
            printf("%s address=%#lx size=%#lx\n", section->name, section->header.sh_addr,
                   section->size);
    }
}

static void print_segment_kind(const GElf_Phdr *segment) {
    print_name(segment_types, segment->p_type);
    putchar(' ');
    print_flags(segment_flags, segment->p_flags);
}

void show_segments(const Image *image, const char *argument) {
    (void)argument;
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        print_segment_kind(segment);
        for (size_t j = 1; j < image->section_count; j++) {
            const GElf_Shdr *header = &image->sections[j].header;
            if (header->sh_flags & SHF_ALLOC &&
                header->sh_addr - segment->p_vaddr < segment->p_memsz)
                printf(" %s", image->sections[j].name);
        }
        putchar('\n');
    }
}

void show_extents(const Image *image, const char *argument) {
    (void)argument;
    for (size_t i = 0; i < image->segment_count; i++) {
        const GElf_Phdr *segment = &image->segments[i];
        print_segment_kind(segment);
        printf(" offset=%#lx address=%#lx load=%#lx file=%#lx memory=%#lx align=%#lx\n",
               segment->p_offset, segment->p_vaddr, segment->p_paddr, segment->p_filesz,
               segment->p_memsz, segment->p_align);
    }
}

static void print_symbols(ImageSymbols table, const char *patterns) {
    for (size_t i = 1; i < table.count; i++) {
        const ImageSymbol *symbol = &table.items[i];
        if (!matches(patterns, symbol->name))
            continue;
        printf("%s ", symbol->name);
        print_name(symbol_types, GELF_ST_TYPE(symbol->raw.st_info));
        putchar(' ');
        print_name(bindings, GELF_ST_BIND(symbol->raw.st_info));
        putchar(' ');
        print_name(visibilities, symbol->raw.st_other);
        putchar(' ');
        if (symbol->section)
            fputs(symbol->section->name, stdout);
        else
            print_name(special_sections, symbol->raw.st_shndx);
        uint64_t base = symbol->section ? symbol->section->header.sh_addr : 0;
        print_offset((int64_t)(symbol->raw.st_value - base));
        if (symbol->raw.st_size)
            printf(" size=%lu", symbol->raw.st_size);
        putchar('\n');
    }
}

void show_symbols(const Image *image, const char *patterns) {
    print_symbols(image->symbols, patterns);
}

void show_dynsyms(const Image *image, const char *patterns) {
    print_symbols(image->dynsyms, patterns);
}

void show_values(const Image *image, const char *patterns) {
    for (size_t i = 1; i < image->symbols.count; i++)
        if (matches(patterns, image->symbols.items[i].name))
            printf("%s %#lx\n", image->symbols.items[i].name, image->symbols.items[i].raw.st_value);
}

static bool is_listed(const Name *names, uint64_t value) {
    while (names->name && names->value != value)
        names++;
    return names->name;
}

void show_dynamic(const Image *image, const char *argument) {
    (void)argument;
    const ImageSection *section = image_section(image, ".dynamic");
    for (uint64_t at = 0; section && at < section->size; at += sizeof(Elf64_Dyn)) {
        uint64_t tag = image_load(section, at, 8), value = image_load(section, at + 8, 8);
        if (is_listed(string_tags, tag)) {
            const char *text = elf_strptr(image->elf, section->header.sh_link, value);
            print_name(string_tags, tag);
            printf(" %s", text ? text : "?");
        } else if (is_listed(address_tags, tag)) {
            print_name(address_tags, tag);
            putchar(' ');
            print_address(image, value);
        } else {
            print_name(number_tags, tag);
            printf(tag == DT_FLAGS || tag == DT_FLAGS_1 ? " %#lx" : " %lu", value);
        }
        putchar('\n');
    }
}

static void print_reloc(const Image *image, const ImageSection *section, ImageReloc reloc) {
    bool dynamic = section->header.sh_flags & SHF_ALLOC;
    printf("%s ", section->name);
    if (dynamic || section->header.sh_info >= image->section_count)
        print_address(image, reloc.offset);
    else
        print_place(image, &image->sections[section->header.sh_info], reloc.offset);
    putchar(' ');
    print_reloc_type(reloc.type);
    putchar(' ');
    if (dynamic && !reloc.symbol) {
        print_address(image, (uint64_t)reloc.addend);
    } else {
        fputs(reloc.symbol ? reloc.symbol->name : "0", stdout);
        print_offset(reloc.addend);
    }
    putchar('\n');
}

void show_relocs(const Image *image, const char *patterns) {
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *section = &image->sections[i];
        size_t count = matches(patterns, section->name) ? image_reloc_count(section) : 0;
        for (size_t j = 0; j < count; j++)
            print_reloc(image, section, image_reloc(image, section, j));
    }
}

void show_groups(const Image *image, const char *argument) {
    (void)argument;
    for (size_t i = 1; i < image->section_count; i++) {
        const ImageSection *group = &image->sections[i];
        if (group->header.sh_type != SHT_GROUP)
            continue;
        if (group->header.sh_info >= image->symbols.count)
            die("a group's signature is symbol %u", group->header.sh_info);
        printf("%s %s:", image_load(group, 0, 4) & GRP_COMDAT ? "comdat" : "group",
               image->symbols.items[group->header.sh_info].name);
        for (uint64_t at = 4; at < group->size; at += 4)
            printf(" %s", section_name(image, image_load(group, at, 4)));
        putchar('\n');
    }
}
