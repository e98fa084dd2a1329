// Encodes a constant operand, as one of the processor's inline values or as the line's one literal.
#include "as/expr.h"
#include "as/floats.h"
#include "as/isa.h"

#include <inttypes.h>

enum { ZERO_CODE = 128, MINUS_CODE = 192, FIRST_FLOAT_CODE = 240 };

static const struct {
    uint16_t half;
    uint32_t single;
    uint64_t twice;
} inline_floats[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000}, // 0.5
    {0xb800, 0xbf000000, 0xbfe0000000000000},
    {0x3c00, 0x3f800000, 0x3ff0000000000000}, // 1.0
    {0xbc00, 0xbf800000, 0xbff0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000}, // 2.0
    {0xc000, 0xc0000000, 0xc000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000}, // 4.0
    {0xc400, 0xc0800000, 0xc010000000000000},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882}, // 1 / (2 pi)
};

// 0 if the low `width` bits are no inline value.
static unsigned inline_code(uint64_t bits, unsigned width) {
    int64_t number = (int64_t)(bits << (64 - width)) >> (64 - width);
    if (number >= -16 && number <= 64)
        return (unsigned)(number >= 0 ? ZERO_CODE + number : MINUS_CODE - number);
    for (unsigned i = 0; i < COUNT(inline_floats); i++)
        if (width == 16   ? (uint16_t)bits == inline_floats[i].half
            : width == 32 ? (uint32_t)bits == inline_floats[i].single
                          : bits == inline_floats[i].twice)
            return FIRST_FLOAT_CODE + i;
    return 0;
}

// A 16-bit integer operand reads the low half of a 32-bit constant.
static unsigned width_of(ValueType type) {
    return type == F16 ? 16 : type == B64 || type == F64 ? 64 : 32;
}

static uint64_t bits_of(Fields *fields, ValueType type, const Argument *argument) {
    unsigned width = width_of(type), room = type == I16 ? 16 : width;
    uint64_t bits = argument->integer, sign = (uint64_t)1 << (width - 1);
    if (argument->kind == ARG_FLOAT && !float_bits(argument->real, width, &bits))
        refuse(fields, argument->place, "the number is out of range for a %u-bit float", width);
    if (argument->kind == ARG_INTEGER && !fits_bits(bits, room))
        refuse(fields, argument->place, "%" PRId64 " does not fit in %u bits", (int64_t)bits, room);
    // Only VOP3 has bits for these; elsewhere they change the constant.
    if (fields->format != VOP3) {
        bits &= argument->absolute ? ~sign : UINT64_MAX;
        bits ^= argument->negated ? sign : 0;
    }
    return width == 16 ? (uint16_t)bits : bits;
}

static unsigned claim_literal(Fields *fields, const Argument *argument, uint64_t bits) {
    bool deferred = argument->kind == ARG_DEFERRED;
    if (fields->format == VOP3 && fields->isa == ISA_GFX9)
        refuse(fields, argument->place, "on gfx9 the VOP3 encoding takes no literal");
    if (fields->has_literal && (deferred || fields->deferred || fields->literal != (uint32_t)bits))
        refuse(fields, argument->place, "an instruction has room for only one literal");
    fields->has_literal = true;
    fields->literal = (uint32_t)bits;
    fields->deferred = deferred ? argument : NULL;
    return LITERAL_CODE;
}

// A literal has 32 bits. In a double they are the high half; in an integer, the low.
static unsigned put_wide(Fields *fields, ValueType type, const Argument *argument, uint64_t bits) {
    if (argument->kind == ARG_FLOAT) {
        if (type != F64)
            refuse(fields, argument->place, "a 64-bit integer operand takes no float literal");
        fields->rounded = (uint32_t)bits != 0;
        bits >>= 32;
    } else if (!fits_bits(bits, 32)) {
        refuse(fields, argument->place, "%" PRId64 " does not fit in a 32-bit literal",
               (int64_t)bits);
    }
    unsigned code = type == F64 ? inline_code(bits << 32, 64) : 0;
    return code ? code : claim_literal(fields, argument, bits);
}

unsigned put_constant(Fields *fields, const OperandRow *row, const Argument *argument) {
    unsigned width = width_of(row->type);
    bool modified = argument->negated || argument->absolute;
    if (argument->kind == ARG_DEFERRED) {
        if (width != 32 || row->type == I16 || row->immediates == TAKES_INLINE || modified)
            refuse(fields, argument->place, "a symbol can only be a plain 32-bit operand");
        return claim_literal(fields, argument, 0);
    }
    if (width == 64 && modified && argument->kind == ARG_INTEGER && fields->format != VOP3)
        refuse(fields, argument->place, "neg and abs on this integer need the VOP3 encoding");
    uint64_t bits = bits_of(fields, row->type, argument);
    unsigned code = inline_code(bits, width);
    if (code)
        return code;
    if (row->immediates == TAKES_INLINE)
        refuse(fields, argument->place, "expected %s", row->wanted);
    return width == 64 ? put_wide(fields, row->type, argument, bits)
                       : claim_literal(fields, argument, bits);
}

void put_literal(Fields *fields, const OperandRow *row, const Argument *argument) {
    bool deferred = argument->kind == ARG_DEFERRED;
    claim_literal(fields, argument, deferred ? 0 : bits_of(fields, row->type, argument));
}
