// ELF's records and constants under their usual names, and AMDGPU's additions. A host may have no
// <elf.h>, or an old one, so this stands in its place.
#pragma once

#include <stdint.h>

// The exception is a file that uses libelf, whose header brings the host's in first.
#ifndef ELFMAG

#define ELFMAG "\177ELF"
#define ELF_NOTE_GNU "GNU"
#define SHF_EXCLUDE 0x80000000U // This and the next are too large for an enum.
#define SHT_LOUSER 0x80000000U

#define ELF64_ST_BIND(info) ((uint8_t)(info) >> 4)
#define ELF64_ST_TYPE(info) ((info) & 0xf)
#define ELF64_ST_INFO(binding, type) ((binding) << 4 | ((type) & 0xf))
#define ELF64_ST_VISIBILITY(other) ((other) & 3)
#define ELF64_R_INFO(symbol, type) ((uint64_t)(symbol) << 32 | (type))
#define ELF64_R_SYM(info) ((info) >> 32)
#define ELF64_R_TYPE(info) ((info) & 0xffffffff)

// clang-format off
enum {
    // The file header
    EI_CLASS = 4, EI_DATA = 5, EI_VERSION = 6, EI_OSABI = 7, EI_ABIVERSION = 8, EI_NIDENT = 16,
    ELFMAG0 = 0x7f, ELFMAG1 = 'E', ELFMAG2 = 'L', ELFMAG3 = 'F',
    SELFMAG = 4,
    ELFCLASS32 = 1, ELFCLASS64 = 2, ELFDATA2LSB = 1,
    EV_CURRENT = 1,
    ELFOSABI_NONE = 0,
    ET_REL = 1, ET_EXEC = 2, ET_DYN = 3,
    EM_386 = 3, EM_PPC64 = 21, EM_ARM = 40, EM_X86_64 = 62, EM_AARCH64 = 183, EM_CUDA = 190,
    EM_AMDGPU = 224, EM_RISCV = 243,

    // Sections
    SHN_UNDEF = 0, SHN_LORESERVE = 0xff00, SHN_ABS = 0xfff1, SHN_COMMON = 0xfff2,
    SHN_XINDEX = 0xffff,
    SHT_NULL = 0, SHT_PROGBITS = 1, SHT_SYMTAB = 2, SHT_STRTAB = 3, SHT_RELA = 4, SHT_HASH = 5,
    SHT_DYNAMIC = 6, SHT_NOTE = 7, SHT_NOBITS = 8, SHT_REL = 9, SHT_DYNSYM = 11,
    SHT_INIT_ARRAY = 14, SHT_FINI_ARRAY = 15, SHT_PREINIT_ARRAY = 16, SHT_GROUP = 17,
    SHT_SYMTAB_SHNDX = 18, SHT_RELR = 19, SHT_LOOS = 0x60000000, SHT_GNU_HASH = 0x6ffffff6,
    SHT_GNU_verdef = 0x6ffffffd, SHT_GNU_verneed = 0x6ffffffe, SHT_GNU_versym = 0x6fffffff,
    SHT_HIOS = 0x6fffffff, SHT_LOPROC = 0x70000000, SHT_X86_64_UNWIND = 0x70000001,
    SHF_WRITE = 0x1, SHF_ALLOC = 0x2, SHF_EXECINSTR = 0x4, SHF_MERGE = 0x10, SHF_STRINGS = 0x20,
    SHF_INFO_LINK = 0x40, SHF_LINK_ORDER = 0x80, SHF_OS_NONCONFORMING = 0x100, SHF_GROUP = 0x200,
    SHF_TLS = 0x400, SHF_COMPRESSED = 0x800, SHF_GNU_RETAIN = 0x200000,
    GRP_COMDAT = 1,
    NT_GNU_BUILD_ID = 3,

    // Symbols and their versions
    STB_LOCAL = 0, STB_GLOBAL = 1, STB_WEAK = 2, STB_GNU_UNIQUE = 10,
    STT_NOTYPE = 0, STT_OBJECT = 1, STT_FUNC = 2, STT_SECTION = 3, STT_FILE = 4, STT_COMMON = 5,
    STT_TLS = 6, STT_GNU_IFUNC = 10,
    STV_DEFAULT = 0, STV_INTERNAL = 1, STV_HIDDEN = 2, STV_PROTECTED = 3,
    VER_NDX_LOCAL = 0, VER_NDX_GLOBAL = 1, VER_DEF_CURRENT = 1, VER_NEED_CURRENT = 1,
    VER_FLG_BASE = 1,

    // Segments
    PN_XNUM = 0xffff,
    PT_NULL = 0, PT_LOAD = 1, PT_DYNAMIC = 2, PT_INTERP = 3, PT_NOTE = 4, PT_SHLIB = 5,
    PT_PHDR = 6, PT_TLS = 7, PT_GNU_EH_FRAME = 0x6474e550, PT_GNU_STACK = 0x6474e551,
    PT_GNU_RELRO = 0x6474e552,
    PF_X = 0x1, PF_W = 0x2, PF_R = 0x4,

    // The dynamic section
    DT_NULL = 0, DT_NEEDED = 1, DT_HASH = 4, DT_STRTAB = 5, DT_SYMTAB = 6, DT_RELA = 7,
    DT_RELASZ = 8, DT_RELAENT = 9, DT_STRSZ = 10, DT_SYMENT = 11, DT_INIT = 12, DT_FINI = 13,
    DT_SONAME = 14, DT_RPATH = 15, DT_REL = 17, DT_RELSZ = 18, DT_RELENT = 19, DT_DEBUG = 21,
    DT_TEXTREL = 22, DT_INIT_ARRAY = 25, DT_FINI_ARRAY = 26, DT_INIT_ARRAYSZ = 27,
    DT_FINI_ARRAYSZ = 28, DT_RUNPATH = 29, DT_FLAGS = 30, DT_PREINIT_ARRAY = 32,
    DT_PREINIT_ARRAYSZ = 33, DT_RELRSZ = 35, DT_RELR = 36, DT_RELRENT = 37,
    DT_GNU_HASH = 0x6ffffef5, DT_VERSYM = 0x6ffffff0, DT_RELACOUNT = 0x6ffffff9,
    DT_RELCOUNT = 0x6ffffffa, DT_FLAGS_1 = 0x6ffffffb, DT_VERDEF = 0x6ffffffc,
    DT_VERDEFNUM = 0x6ffffffd, DT_VERNEED = 0x6ffffffe, DT_VERNEEDNUM = 0x6fffffff,
    DF_ORIGIN = 0x1, DF_SYMBOLIC = 0x2, DF_TEXTREL = 0x4, DF_BIND_NOW = 0x8,
    DF_1_NOW = 0x1, DF_1_GLOBAL = 0x2, DF_1_NODELETE = 0x8, DF_1_INITFIRST = 0x20,
    DF_1_NOOPEN = 0x40, DF_1_ORIGIN = 0x80, DF_1_INTERPOSE = 0x400, DF_1_NODEFLIB = 0x800,
    DF_1_PIE = 0x8000000,
};
// clang-format on

typedef struct {
    uint8_t e_ident[EI_NIDENT];
    uint16_t e_type, e_machine;
    uint32_t e_version;
    uint64_t e_entry, e_phoff, e_shoff;
    uint32_t e_flags;
    uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} Elf64_Ehdr;

typedef struct {
    uint32_t p_type, p_flags;
    uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
} Elf64_Phdr;

typedef struct {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} Elf64_Shdr;

typedef struct {
    uint32_t ch_type, ch_reserved;
    uint64_t ch_size, ch_addralign;
} Elf64_Chdr;

typedef struct {
    uint32_t n_namesz, n_descsz, n_type;
} Elf64_Nhdr;

typedef struct {
    uint32_t st_name;
    uint8_t st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} Elf64_Sym;

typedef struct {
    uint64_t r_offset, r_info;
} Elf64_Rel;

typedef struct {
    uint64_t r_offset, r_info;
    int64_t r_addend;
} Elf64_Rela;

typedef struct {
    int64_t d_tag;
    union {
        uint64_t d_val, d_ptr;
    } d_un;
} Elf64_Dyn;

typedef struct {
    uint16_t vd_version, vd_flags, vd_ndx, vd_cnt;
    uint32_t vd_hash, vd_aux, vd_next;
} Elf64_Verdef;

typedef struct {
    uint32_t vda_name, vda_next;
} Elf64_Verdaux;

typedef struct {
    uint16_t vn_version, vn_cnt;
    uint32_t vn_file, vn_aux, vn_next;
} Elf64_Verneed;

typedef struct {
    uint32_t vna_hash;
    uint16_t vna_flags, vna_other;
    uint32_t vna_name, vna_next;
} Elf64_Vernaux;

#endif

// Archive members and callers' buffers are not aligned, so input records are read through these.
typedef struct __attribute__((packed, may_alias)) {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} ElfSection;

typedef struct __attribute__((packed, may_alias)) {
    uint32_t st_name;
    uint8_t st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} ElfSymbol;

// A REL record ends before r_addend.
typedef struct __attribute__((packed, may_alias)) {
    uint64_t r_offset;
    uint32_t r_type, r_symbol;
    int64_t r_addend;
} ElfReloc;

// What AMDGPU and LLVM add.
enum {
    ELFOSABI_AMDGPU_HSA = 64,
    ELFOSABI_AMDGPU_PAL = 65,
    ELFOSABI_AMDGPU_MESA3D = 66,

    SHN_AMDGPU_LDS = 0xff00, // Like SHN_COMMON: st_value is the alignment.
    STT_AMDGPU_HSA_KERNEL = 10,
    NT_AMDGPU_METADATA = 32,

    SHT_LLVM_LINKER_OPTIONS = 0x6fff4c01,
    SHT_LLVM_ADDRSIG = 0x6fff4c03,
    SHT_LLVM_DEPENDENT_LIBRARIES = 0x6fff4c04,
    SHT_LLVM_CALL_GRAPH_PROFILE = 0x6fff4c09,
    SHT_CREL = 0x40000014,

    // For code that makes a record. Code that reads one asks its row in relocs.h.
    R_AMDGPU_NONE = 0,
    R_AMDGPU_ABS32_LO = 1,
    R_AMDGPU_ABS64 = 3,
    R_AMDGPU_REL32 = 4,
    R_AMDGPU_REL64 = 5,
    R_AMDGPU_ABS32 = 6,
    R_AMDGPU_RELATIVE64 = 13,
    R_AMDGPU_REL16 = 14,
};
