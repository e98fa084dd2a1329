// ELF as AMDGPU uses it: the constants that <elf.h> lacks, and records that may sit at any address.
#pragma once

#include <elf.h>
#include <stdint.h>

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
