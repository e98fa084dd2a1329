// Packs an instruction's fields into words, with one function for each format.
#include "as/isa.h"

#include <inttypes.h>

static uint32_t opcode(const Fields *f) {
    return (uint32_t)f->instruction->opcodes[f->isa];
}

static uint32_t modifier(const Fields *f, ModifierKind kind) {
    return (uint32_t)f->line->modifiers[kind].value;
}

// The offset as a field of `bits` bits. An unsigned one may be narrower than its field.
static uint32_t offset_field(Fields *f, int64_t offset, Place place, unsigned bits,
                             bool is_signed) {
    int64_t count = (int64_t)1 << bits, min = is_signed ? -count / 2 : 0;
    if (offset < min || offset >= min + count)
        refuse(f, place, "offset out of range: %" PRId64 " is not in [%" PRId64 ", %" PRId64 "]",
               offset, min, min + count - 1);
    return (uint32_t)(offset & (count - 1));
}

static uint32_t offset_modifier(Fields *f, unsigned bits, bool is_signed) {
    const Modifier *offset = &f->line->modifiers[MODIFIER_OFFSET];
    return offset_field(f, offset->value, offset->name.place, bits, is_signed);
}

static unsigned pack_sop1(Fields *f, uint32_t *words) {
    words[0] = 0xbe800000 | f->dst << 16 | opcode(f) << 8 | f->sources[0];
    return 1;
}

static unsigned pack_sop2(Fields *f, uint32_t *words) {
    words[0] = 0x80000000 | opcode(f) << 23 | f->dst << 16 | f->sources[1] << 8 | f->sources[0];
    return 1;
}

static unsigned pack_sopk(Fields *f, uint32_t *words) {
    words[0] = 0xb0000000 | opcode(f) << 23 | f->dst << 16 | (uint16_t)f->immediate;
    return 1;
}

static unsigned pack_sopc(Fields *f, uint32_t *words) {
    words[0] = 0xbf000000 | opcode(f) << 16 | f->sources[1] << 8 | f->sources[0];
    return 1;
}

static unsigned pack_sopp(Fields *f, uint32_t *words) {
    words[0] = 0xbf800000 | opcode(f) << 16 | (uint16_t)f->immediate;
    return 1;
}

static unsigned pack_smem(Fields *f, uint32_t *words) {
    const Modifier *added = &f->line->modifiers[MODIFIER_OFFSET];
    bool by_register = f->has_offset_register;
    if (added->given && !by_register)
        refuse(f, added->name.place, "'offset:' can only be added to an offset in an SGPR");
    unsigned bits = f->isa == ISA_GFX12 ? 24 : 21;
    uint32_t offset = by_register
                          ? offset_modifier(f, bits, true)
                          : offset_field(f, f->immediate, f->line->arguments[2].place, bits, true);
    uint32_t glc = modifier(f, MODIFIER_GLC), dlc = modifier(f, MODIFIER_DLC);
    words[0] = f->dst << 6 | f->base >> 1;
    words[1] = (by_register ? f->address : null_code(f->isa)) << 25 | offset;
    if (f->isa == ISA_GFX9) {
        uint32_t has_both = added->given, has_number = !by_register || has_both;
        words[0] |= 0xc0000000 | opcode(f) << 18 | has_number << 17 | glc << 16 | has_both << 14;
        if (!has_both)
            words[1] = by_register ? f->address : offset;
    } else if (f->isa == ISA_GFX10) {
        words[0] |= 0xf4000000 | opcode(f) << 18 | glc << 16 | dlc << 14;
    } else if (f->isa == ISA_GFX11) {
        words[0] |= 0xf4000000 | opcode(f) << 18 | glc << 14 | dlc << 13;
    } else {
        words[0] |= 0xf4000000 | opcode(f) << 13;
    }
    return 2;
}

static unsigned pack_vop1(Fields *f, uint32_t *words) {
    words[0] = 0x7e000000 | f->dst << 17 | opcode(f) << 9 | f->sources[0];
    return 1;
}

static unsigned pack_vop2(Fields *f, uint32_t *words) {
    words[0] = opcode(f) << 25 | f->dst << 17 | f->sources[1] % VGPR_CODE << 9 | f->sources[0];
    return 1;
}

static unsigned pack_vopc(Fields *f, uint32_t *words) {
    words[0] = 0x7c000000 | opcode(f) << 17 | f->sources[1] % VGPR_CODE << 9 | f->sources[0];
    return 1;
}

static unsigned pack_vop3(Fields *f, uint32_t *words) {
    bool gfx9 = f->isa == ISA_GFX9;
    Format own = f->instruction->format;
    uint32_t first = own == VOP2 ? 0x100 : own != VOP1 ? 0 : gfx9 ? 0x140 : 0x180;
    words[0] = (gfx9 ? 0xd0000000 : 0xd4000000) | (first + opcode(f)) << 16 |
               modifier(f, MODIFIER_CLAMP) << 15 | f->high << 11 | (f->absolute | f->carry) << 8 |
               f->dst;
    words[1] = f->negated << 29 | modifier(f, MODIFIER_SCALE) << 27 | f->sources[2] << 18 |
               f->sources[1] << 9 | f->sources[0];
    return 2;
}

static unsigned pack_flat(Fields *f, uint32_t *words) {
    static const struct {
        unsigned offset_bits, segment, glc, slc, dlc;
    } layouts[] = {[ISA_GFX9] = {13, 14, 16, 17, 0},
                   [ISA_GFX10] = {12, 14, 16, 17, 12},
                   [ISA_GFX11] = {13, 16, 14, 15, 13}};
    bool global = f->format == GLOBAL;
    uint32_t segment = global ? 2 : 0;
    uint32_t no_base = f->isa != ISA_GFX9 ? null_code(f->isa) : global ? 0x7f : 0;
    uint32_t base = f->has_base ? f->base : no_base;
    if (f->isa == ISA_GFX12) {
        words[0] = 0xec000000 | segment << 24 | opcode(f) << 14 | base;
        words[1] = f->data << 23 | f->dst;
        words[2] = offset_modifier(f, 24, true) << 8 | f->address;
        return 3;
    }
    __auto_type at = &layouts[f->isa];
    words[0] = 0xdc000000 | opcode(f) << 18 | segment << at->segment |
               modifier(f, MODIFIER_GLC) << at->glc | modifier(f, MODIFIER_SLC) << at->slc |
               modifier(f, MODIFIER_DLC) << at->dlc |
               offset_modifier(f, at->offset_bits - !global, global);
    words[1] = f->dst << 24 | base << 16 | f->data << 8 | f->address;
    return 2;
}

static unsigned pack_ds(Fields *f, uint32_t *words) {
    words[0] =
        0xd8000000 | opcode(f) << (f->isa == ISA_GFX9 ? 17 : 18) | offset_modifier(f, 16, false);
    words[1] = f->dst << 24 | f->data << 8 | f->address;
    return 2;
}

unsigned encode(Fields *fields, uint32_t words[3]) {
    static unsigned (*const packers[])(Fields *, uint32_t *) = {
        [SOP1] = pack_sop1, [SOP2] = pack_sop2, [SOPK] = pack_sopk, [SOPC] = pack_sopc,
        [SOPP] = pack_sopp, [SMEM] = pack_smem, [VOP1] = pack_vop1, [VOP2] = pack_vop2,
        [VOPC] = pack_vopc, [VOP3] = pack_vop3, [FLAT] = pack_flat, [GLOBAL] = pack_flat,
        [DS] = pack_ds,
    };
    return packers[fields->format](fields, words);
}
