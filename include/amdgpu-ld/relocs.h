/* The AMDGPU relocation engine: freestanding C that allocates nothing.
 *
 * Each relocation type is one row. Callers ask the row and never switch on the type. Fields are
 * little-endian and may have any alignment. */
#ifndef AMDGPU_LD_RELOCS_H
#define AMDGPU_LD_RELOCS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum {
    AMDGPU_RELOC_NONE,
    AMDGPU_RELOC_ABS,    /* S + A */
    AMDGPU_RELOC_PCREL,  /* S + A - P */
    AMDGPU_RELOC_GOTREL, /* GOT + G + A - P */
    AMDGPU_RELOC_BASE    /* B + A */
} amdgpu_reloc_form;

typedef enum {
    AMDGPU_RELOC_UNCHECKED, /* The field is whole, or dropping bits is the purpose. */
    AMDGPU_RELOC_SIGNED,
    AMDGPU_RELOC_UNSIGNED
} amdgpu_reloc_check;

/* The field receives (value + bias) >> shift. Later releases may add fields at the end. */
typedef struct {
    const char *name;      /* "R_AMDGPU_ABS32_HI" */
    uint32_t type;         /* As in r_info. */
    const char *specifier; /* The assembler's, "abs32@hi"; null if there is none. */
    amdgpu_reloc_form form;
    amdgpu_reloc_check check; /* A checked row also refuses to shift bits out. */
    uint8_t bytes;
    uint8_t shift;
    int8_t bias;
    const char *remedy; /* What to do about an overflow; may be null. */
} amdgpu_reloc;

enum {
    /* A was read from the field, which cannot tell -4 from 0xfffffffc: either may fit. */
    AMDGPU_RELOC_IMPLICIT_ADDEND = 1,
    /* S is a constant and not an address, so an unsigned field also takes negative values. */
    AMDGPU_RELOC_CONSTANT = 2
};

typedef struct {
    uint64_t S;   /* The symbol's value. */
    int64_t A;    /* The addend. */
    uint64_t P;   /* The address of the field. */
    uint64_t G;   /* The offset of the symbol's slot in the GOT. */
    uint64_t GOT; /* The address of the GOT. */
    uint64_t B;   /* The load bias. */
    unsigned flags;
} amdgpu_reloc_inputs;

typedef enum {
    AMDGPU_RELOC_OK,
    AMDGPU_RELOC_OVERFLOW,
    AMDGPU_RELOC_MISALIGNED
} amdgpu_reloc_status;

typedef struct {
    int64_t min, max;
} amdgpu_reloc_range;

/* Both return null if there is no such row. */
const amdgpu_reloc *amdgpu_reloc_by_type(uint32_t type);
const amdgpu_reloc *amdgpu_reloc_by_specifier(const char *text, size_t size);

/* The values that the field can take, after bias and shift. */
amdgpu_reloc_range amdgpu_reloc_range_of(const amdgpu_reloc *row);

/* The implicit addend of a REL record: the field, zero-extended, for _HI types too. A branch
 * field is signed and counts instructions. Read it from the input, not from a patched copy. */
int64_t amdgpu_reloc_read_addend(const amdgpu_reloc *row, const void *field);

/* Stores the low bits of an implicit addend. The status is not OK if applying the stored addend
 * would give another result than applying `addend`. */
amdgpu_reloc_status amdgpu_reloc_store_addend(const amdgpu_reloc *row, int64_t addend, void *field);

/* Computes the field's value into *value, and writes it to `field` only if it fits. */
amdgpu_reloc_status amdgpu_reloc_apply(const amdgpu_reloc *row, const amdgpu_reloc_inputs *inputs,
                                       void *field, int64_t *value);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
