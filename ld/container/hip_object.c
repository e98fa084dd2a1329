// Wraps a bundle in the host object that completes a HIP program.
//
// A unit from clang's old offload driver registers itself, and only lacks two symbols: the bundle,
// and a word for the runtime's handle to it. Their names differ from unit to unit.
//
// A unit from the new driver has a record for each kernel and variable, and the device link
// supplies a constructor that registers them; see hip_register.c. Clang's own link finds the
// records between __start_ and __stop_ symbols. This object lists them by their symbols instead,
// so they survive the host's --gc-sections, and one program can hold several device links.
//
// Every symbol but the runtime's functions is hidden. Otherwise two libraries could share one
// bundle, and HIP would abort.
#include "container/hip_object.h"

#include "base/buffer.h"
#include "base/strmap.h"
#include "container/hip_register.h"
#include "container/host.h"
#include "container/host_elf.h"

enum { X86_ABSOLUTE_64 = 1, X86_PC_32 = 2, X86_PLT_32 = 4 }; // Relocation types.
enum { WRAPPER_MAGIC = 0x48495046, WRAPPER_VERSION = 1, WRITABLE = SHF_ALLOC | SHF_WRITE };

// A section's relocations are in the one after it.
static const struct {
    const char *name;
    uint32_t type, flags, align, entry_size;
} forms[HOST_SECTION_END] = {
    [HOST_BUNDLE] = {".hip_fatbin", SHT_PROGBITS, SHF_ALLOC, 4096},
    [HOST_HANDLE] = {".hip_gpubin_handle", SHT_PROGBITS, WRITABLE, 8},
    [HOST_STACK_NOTE] = {".note.GNU-stack", SHT_PROGBITS, 0, 1}, // The stack is not executable.
    [HOST_SYMBOLS] = {".symtab", SHT_SYMTAB, 0, 8, sizeof(ElfSymbol)},
    [HOST_NAMES] = {".strtab", SHT_STRTAB, 0, 1},
    [HOST_CODE] = {".text.startup", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16},
    [HOST_CODE_RELOCS] = {".rela.text.startup", SHT_RELA, SHF_INFO_LINK, 8, sizeof(ElfReloc)},
    [HOST_WRAPPER] = {".hipFatBinSegment", SHT_PROGBITS, WRITABLE, 8},
    [HOST_WRAPPER_RELOCS] = {".rela.hipFatBinSegment", SHT_RELA, SHF_INFO_LINK, 8,
                             sizeof(ElfReloc)},
    [HOST_ENTRIES] = {".data.rel.ro", SHT_PROGBITS, WRITABLE, 8},
    [HOST_ENTRIES_RELOCS] = {".rela.data.rel.ro", SHT_RELA, SHF_INFO_LINK, 8, sizeof(ElfReloc)},
    // The earliest priority that is not reserved, so that users' constructors can launch kernels.
    [HOST_CONSTRUCTOR] = {".init_array.00101", SHT_INIT_ARRAY, WRITABLE, 8},
    [HOST_CONSTRUCTOR_RELOCS] = {".rela.init_array.00101", SHT_RELA, SHF_INFO_LINK, 8,
                                 sizeof(ElfReloc)},
};

// Symbol N is the section symbol of section N, and the globals follow those.
typedef struct {
    Task *task;
    Buffer contents[HOST_SECTION_END];
    StrMap taken_names;
} Builder;

static uint32_t add_name(Builder *builder, const char *name) {
    Buffer *names = &builder->contents[HOST_NAMES];
    uint32_t offset = (uint32_t)names->count;
    buffer_add(builder->task, names, name, strlen(name) + 1);
    return offset;
}

static uint32_t add_symbol(Builder *builder, ElfSymbol symbol) {
    Buffer *symbols = &builder->contents[HOST_SYMBOLS];
    buffer_add(builder->task, symbols, &symbol, sizeof symbol);
    return (uint32_t)(symbols->count / sizeof symbol - 1);
}

// Returns false if the name was taken before.
static bool take_name(Builder *builder, const char *name) {
    void **slot = strmap_slot(builder->task, &builder->taken_names, str_of(name));
    bool is_new = !*slot;
    *slot = builder;
    return is_new;
}

static void add_word(Builder *builder, HostSectionId section, uint64_t word) {
    buffer_add(builder->task, &builder->contents[section], &word, sizeof word);
}

// Appends a field for the host's linker to fill in.
static void add_reference(Builder *builder, HostSectionId section, uint32_t type, uint32_t symbol) {
    size_t size = type == X86_ABSOLUTE_64 ? 8 : 4;
    // A distance counts from the end of the instruction.
    ElfReloc reloc = {builder->contents[section].count, type, symbol, size == 8 ? 0 : -4};
    buffer_add(builder->task, &builder->contents[section + 1], &reloc, sizeof reloc);
    buffer_add(builder->task, &builder->contents[section], &(uint64_t){0}, size);
}

static void define_wanted(Builder *builder, const HostNeeds *needs, uint64_t bundle_size) {
    VEC_EACH (name, needs->defined)
        take_name(builder, *name);
    VEC_EACH (name, needs->wanted) {
        bool is_handle = text_after(*name, HIP_HANDLE_SYMBOL);
        if (take_name(builder, *name))
            add_symbol(builder, (ElfSymbol){add_name(builder, *name), STB_GLOBAL << 4 | STT_OBJECT,
                                            STV_HIDDEN, is_handle ? HOST_HANDLE : HOST_BUNDLE,
                                            .st_size = is_handle ? sizeof(uint64_t) : bundle_size});
    }
}

// The references are weak, so they take no member from the host's archives.
static void list_entries(Builder *builder, const HostNeeds *needs) {
    VEC_EACH (name, needs->entries) {
        if (!take_name(builder, *name))
            continue;
        ElfSymbol symbol = {add_name(builder, *name), STB_WEAK << 4, STV_HIDDEN};
        add_reference(builder, HOST_ENTRIES, X86_ABSOLUTE_64, add_symbol(builder, symbol));
    }
    add_word(builder, HOST_ENTRIES, UINT64_MAX);
}

static void add_constructor(Builder *builder) {
    for (const HostInstruction *at = hip_register_code(); at->bytes.size; at++) {
        buffer_add(builder->task, &builder->contents[HOST_CODE], at->bytes.data, at->bytes.size);
        if (at->section)
            add_reference(builder, HOST_CODE, X86_PC_32, at->section);
        else if (at->callee)
            add_reference(
                builder, HOST_CODE, X86_PLT_32,
                add_symbol(builder, (ElfSymbol){add_name(builder, at->callee), STB_GLOBAL << 4}));
    }
    add_reference(builder, HOST_CONSTRUCTOR, X86_ABSOLUTE_64, HOST_CODE);
    add_word(builder, HOST_WRAPPER, (uint64_t)WRAPPER_VERSION << 32 | WRAPPER_MAGIC);
    add_reference(builder, HOST_WRAPPER, X86_ABSOLUTE_64, HOST_BUNDLE);
    add_word(builder, HOST_WRAPPER, 0);
}

static Elf64_Shdr header_of(Builder *builder, uint32_t section, uint32_t first_global) {
    Elf64_Shdr header = {add_name(builder, forms[section].name), forms[section].type,
                         forms[section].flags, .sh_addralign = forms[section].align,
                         .sh_entsize = forms[section].entry_size};
    if (header.sh_type == SHT_RELA) {
        header.sh_link = HOST_SYMBOLS;
        header.sh_info = section - 1;
    } else if (header.sh_type == SHT_SYMTAB) {
        header.sh_link = HOST_NAMES;
        header.sh_info = first_global;
    }
    return header;
}

FileParts hip_object_write(Task *task, const FileParts *bundle, const HostNeeds *needs) {
    Builder builder = {task};
    uint32_t end = needs->entries.count ? HOST_SECTION_END : HOST_CODE;
    add_symbol(&builder, (ElfSymbol){add_name(&builder, "")});
    for (uint32_t i = 1; i < end; i++)
        add_symbol(&builder, (ElfSymbol){.st_info = STT_SECTION, .st_shndx = (uint16_t)i});
    add_word(&builder, HOST_HANDLE, 0);
    define_wanted(&builder, needs, bundle->size);
    if (needs->entries.count) {
        list_entries(&builder, needs);
        add_constructor(&builder);
    }

    NewSection sections[HOST_SECTION_END];
    for (uint32_t i = 1; i < end; i++)
        sections[i].header = header_of(&builder, i, end);
    for (uint32_t i = 1; i < end; i++)
        sections[i].contents =
            i == HOST_BUNDLE ? *bundle : parts_of(task, buffer_str(&builder.contents[i]));
    return host_elf_write(task, sections + 1, end - 1, HOST_NAMES);
}
