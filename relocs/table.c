// Every AMDGPU relocation type as a row, and the ways to find one.
#include "amdgpu-ld/relocs.h"

// Indexed by ELF type. Number 12 is reserved.
// clang-format off
static const amdgpu_reloc table[] = {
    [0] = {"R_AMDGPU_NONE", 0, .form = AMDGPU_RELOC_NONE},
    [1] = {"R_AMDGPU_ABS32_LO", 1, "abs32@lo", AMDGPU_RELOC_ABS, .bytes = 4},
    [2] = {"R_AMDGPU_ABS32_HI", 2, "abs32@hi", AMDGPU_RELOC_ABS, .bytes = 4, .shift = 32},
    [3] = {"R_AMDGPU_ABS64", 3, "abs64", AMDGPU_RELOC_ABS, .bytes = 8},
    [4] = {"R_AMDGPU_REL32", 4, NULL, AMDGPU_RELOC_PCREL, AMDGPU_RELOC_SIGNED, .bytes = 4,
           .remedy = "reach further with @rel32@lo and @rel32@hi, or with a 64-bit field"},
    [5] = {"R_AMDGPU_REL64", 5, "rel64", AMDGPU_RELOC_PCREL, .bytes = 8},
    [6] = {"R_AMDGPU_ABS32", 6, NULL, AMDGPU_RELOC_ABS, AMDGPU_RELOC_UNSIGNED, .bytes = 4,
           .remedy = "use @abs32@lo and @abs32@hi, or a 64-bit field"},
    [7] = {"R_AMDGPU_GOTPCREL", 7, "gotpcrel", AMDGPU_RELOC_GOTREL, AMDGPU_RELOC_SIGNED, .bytes = 4,
           .remedy = "reach further with @gotpcrel32@lo and @gotpcrel32@hi"},
    [8] = {"R_AMDGPU_GOTPCREL32_LO", 8, "gotpcrel32@lo", AMDGPU_RELOC_GOTREL, .bytes = 4},
    [9] = {"R_AMDGPU_GOTPCREL32_HI", 9, "gotpcrel32@hi", AMDGPU_RELOC_GOTREL, .bytes = 4,
           .shift = 32},
    [10] = {"R_AMDGPU_REL32_LO", 10, "rel32@lo", AMDGPU_RELOC_PCREL, .bytes = 4},
    [11] = {"R_AMDGPU_REL32_HI", 11, "rel32@hi", AMDGPU_RELOC_PCREL, .bytes = 4, .shift = 32},
    [13] = {"R_AMDGPU_RELATIVE64", 13, NULL, AMDGPU_RELOC_BASE, .bytes = 8},
    // A branch counts dwords, from the instruction after it.
    [14] = {"R_AMDGPU_REL16", 14, NULL, AMDGPU_RELOC_PCREL, AMDGPU_RELOC_SIGNED, .bytes = 2,
            .shift = 2, .bias = -4,
            .remedy = "a branch reaches 128 KiB; jump with s_getpc_b64 and s_setpc_b64"},
};
// clang-format on

enum { ROW_COUNT = sizeof table / sizeof table[0] };

const amdgpu_reloc *amdgpu_reloc_by_type(uint32_t type) {
    return type < ROW_COUNT && table[type].name ? &table[type] : NULL;
}

static int spells(const char *specifier, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!specifier[i] || specifier[i] != text[i])
            return 0;
    return !specifier[size];
}

const amdgpu_reloc *amdgpu_reloc_by_specifier(const char *text, size_t size) {
    for (const amdgpu_reloc *row = table; row < table + ROW_COUNT; row++)
        if (row->specifier && spells(row->specifier, text, size))
            return row;
    return NULL;
}
