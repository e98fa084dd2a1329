// The arithmetic of a row: implicit addends, the value, its range, and the store.
#include "amdgpu-ld/relocs.h"

static uint64_t load(const uint8_t *field, unsigned bytes) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value |= (uint64_t)field[i] << 8 * i;
    return value;
}

static inline void store_bytes(uint8_t *field, unsigned bytes, uint64_t value) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < bytes; i++)
        field[i] = (uint8_t)(value >> 8 * i);
}

// With a constant width the loop becomes one instruction.
static inline void store(uint8_t *field, unsigned bytes, uint64_t value) {
    if (bytes == 4)
        store_bytes(field, 4, value);
    else if (bytes == 8)
        store_bytes(field, 8, value);
    else if (bytes == 2)
        store_bytes(field, 2, value);
}

static int64_t sign_extend(uint64_t value, unsigned bytes) {
    unsigned unused = 64 - 8 * bytes;
    return (int64_t)(value << unused) >> unused;
}

// Such a field counts units, not bytes, and so does an addend stored in it.
static int is_scaled(const amdgpu_reloc *row) {
    return row->shift && row->check != AMDGPU_RELOC_UNCHECKED;
}

static inline amdgpu_reloc_range range_of(const amdgpu_reloc *row) {
    if (row->check == AMDGPU_RELOC_UNCHECKED)
        return (amdgpu_reloc_range){INT64_MIN, INT64_MAX};
    int64_t count = (int64_t)1 << 8 * row->bytes;
    int64_t min = row->check == AMDGPU_RELOC_SIGNED ? -count / 2 : 0;
    return (amdgpu_reloc_range){min, min + count - 1};
}

amdgpu_reloc_range amdgpu_reloc_range_of(const amdgpu_reloc *row) {
    return range_of(row);
}

static inline amdgpu_reloc_status encode(const amdgpu_reloc *row, uint64_t sum, unsigned flags,
                                         int64_t *value) {
    sum += (uint64_t)(int64_t)row->bias;
    *value = (int64_t)sum >> row->shift;
    if (row->check == AMDGPU_RELOC_UNCHECKED)
        return AMDGPU_RELOC_OK;
    amdgpu_reloc_range range = range_of(row);
    if (flags & AMDGPU_RELOC_CONSTANT && row->check == AMDGPU_RELOC_UNSIGNED)
        range.min = -(range.max + 1) / 2;
    if (*value < range.min || *value > range.max)
        return AMDGPU_RELOC_OVERFLOW;
    return sum & (((uint64_t)1 << row->shift) - 1) ? AMDGPU_RELOC_MISALIGNED : AMDGPU_RELOC_OK;
}

int64_t amdgpu_reloc_read_addend(const amdgpu_reloc *row, const void *field) {
    uint64_t stored = load(field, row->bytes);
    if (is_scaled(row))
        return sign_extend(stored, row->bytes) * ((int64_t)1 << row->shift) - row->bias;
    return (int64_t)stored;
}

amdgpu_reloc_status amdgpu_reloc_store_addend(const amdgpu_reloc *row, int64_t addend,
                                              void *field) {
    int64_t value = addend;
    amdgpu_reloc_status status = AMDGPU_RELOC_OK;
    if (is_scaled(row))
        status = encode(row, (uint64_t)addend, 0, &value);
    store(field, row->bytes, (uint64_t)value);
    if (status != AMDGPU_RELOC_OK || amdgpu_reloc_read_addend(row, field) == addend)
        return status;
    // The lost bits cannot reach a low half, and a checked field tries both extensions.
    if (row->check == AMDGPU_RELOC_UNCHECKED)
        return row->shift ? AMDGPU_RELOC_OVERFLOW : AMDGPU_RELOC_OK;
    return sign_extend((uint64_t)addend, row->bytes) == addend ? AMDGPU_RELOC_OK
                                                               : AMDGPU_RELOC_OVERFLOW;
}

static inline uint64_t without_addend(const amdgpu_reloc *row, const amdgpu_reloc_inputs *in) {
    switch (row->form) {
    case AMDGPU_RELOC_ABS:
        return in->S;
    case AMDGPU_RELOC_PCREL:
        return in->S - in->P;
    case AMDGPU_RELOC_GOTREL:
        return in->GOT + in->G - in->P;
    case AMDGPU_RELOC_BASE:
        return in->B;
    case AMDGPU_RELOC_NONE:
        break;
    }
    return 0;
}

amdgpu_reloc_status amdgpu_reloc_apply(const amdgpu_reloc *row, const amdgpu_reloc_inputs *inputs,
                                       void *field, int64_t *value) {
    uint64_t base = without_addend(row, inputs);
    amdgpu_reloc_status status = encode(row, base + (uint64_t)inputs->A, inputs->flags, value);
    if (status == AMDGPU_RELOC_OVERFLOW && inputs->flags & AMDGPU_RELOC_IMPLICIT_ADDEND &&
        !is_scaled(row)) {
        uint64_t negative = (uint64_t)sign_extend((uint64_t)inputs->A, row->bytes);
        status = encode(row, base + negative, inputs->flags, value);
    }
    if (status == AMDGPU_RELOC_OK)
        store(field, row->bytes, (uint64_t)*value);
    return status;
}
