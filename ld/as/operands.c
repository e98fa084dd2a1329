// Lists every kind of operand, with its registers, its immediates, its type and its encoder.
#include "as/expr.h"
#include "as/isa.h"

#include <inttypes.h>

enum { HIGH_HALF_BIT = 0x80 };

void refuse(Fields *fields, Place place, const char *format, ...) {
    if (fields->fault)
        return;
    fields->fault = STR_FORMATTED(fields->as->task, format).data;
    fields->fault_place = place;
}

static bool is_half(const OperandRow *row) {
    return row->type == F16 || row->type == I16;
}

static bool is_vgpr(const Argument *argument) {
    return argument->kind == ARG_REGISTER && argument->bank == REG_VGPR;
}

// VOP3 keeps the half in op_sel. From gfx11 the short forms keep it in the register's top bit.
static unsigned register_code(Fields *fields, const OperandRow *row, const Argument *argument,
                              unsigned bit) {
    if (!is_half(row) || !is_vgpr(argument))
        return argument->code;
    fields->suffixed |= argument->half ? bit : 0;
    fields->high |= argument->half == HALF_HIGH ? bit : 0;
    if (fields->format == VOP3 || fields->isa < ISA_GFX11)
        return argument->code;
    if (argument->code & HIGH_HALF_BIT)
        refuse(fields, argument->place, "a 16-bit operand above v127 needs the VOP3 encoding");
    return argument->code | (argument->half == HALF_HIGH ? HIGH_HALF_BIT : 0);
}

static void note_scalar(Fields *fields, const Argument *argument) {
    if (argument->bank == REG_VGPR || argument->bank == REG_NULL)
        return;
    for (unsigned i = 0; i < fields->scalar_count; i++)
        if (fields->scalars[i]->code == argument->code &&
            fields->scalars[i]->count == argument->count)
            return;
    fields->scalars[fields->scalar_count++] = argument;
}

static void put_dst(Fields *fields, const OperandRow *row, const Argument *argument) {
    fields->dst = register_code(fields, row, argument, DST_BIT) % VGPR_CODE;
}

static void put_source(Fields *fields, const OperandRow *row, const Argument *argument) {
    unsigned at = fields->source_count++, bit = 1u << at;
    if (at == 1 && (fields->format == VOP2 || fields->format == VOPC) && !is_vgpr(argument))
        refuse(fields, argument->place, "the second source must be a VGPR in this encoding");
    if (argument->kind == ARG_REGISTER) {
        fields->sources[at] = register_code(fields, row, argument, bit);
        note_scalar(fields, argument);
        if ((argument->negated || argument->absolute) && fields->format != VOP3)
            refuse(fields, argument->place, "neg and abs need the VOP3 encoding");
    } else {
        fields->sources[at] = put_constant(fields, row, argument);
    }
    fields->negated |= argument->negated ? bit : 0;
    fields->absolute |= argument->absolute ? bit : 0;
}

// The short forms have no field for a lane mask.
static void need_vcc(Fields *fields, const Argument *argument) {
    if (fields->format != VOP3 && argument->code != VCC_CODE)
        refuse(fields, argument->place, "only VOP3 takes a lane mask other than vcc");
}

static void put_result(Fields *fields, const OperandRow *row, const Argument *argument) {
    need_vcc(fields, argument);
    put_dst(fields, row, argument);
}

static void put_carry(Fields *fields, const OperandRow *row, const Argument *argument) {
    (void)row;
    need_vcc(fields, argument);
    fields->carry = argument->code;
}

static void put_mask(Fields *fields, const OperandRow *row, const Argument *argument) {
    need_vcc(fields, argument);
    put_source(fields, row, argument);
}

static void put_immediate(Fields *fields, const OperandRow *row, const Argument *argument) {
    if (argument->kind != ARG_INTEGER)
        refuse(fields, argument->place, "expected %s that is defined above", row->wanted);
    fields->immediate = (int64_t)argument->integer;
}

static void put_imm16(Fields *fields, const OperandRow *row, const Argument *argument) {
    put_immediate(fields, row, argument);
    if (!fits_bits(argument->integer, 16))
        refuse(fields, argument->place, "%" PRId64 " does not fit in 16 bits", fields->immediate);
}

static void put_label(Fields *fields, const OperandRow *row, const Argument *argument) {
    if (argument->kind == ARG_DEFERRED)
        fields->deferred = argument;
    else
        put_imm16(fields, row, argument);
}

static void put_offset(Fields *fields, const OperandRow *row, const Argument *argument) {
    fields->has_offset_register = argument->kind == ARG_REGISTER;
    if (fields->has_offset_register)
        fields->address = argument->code;
    else
        put_immediate(fields, row, argument);
}

static void put_base(Fields *fields, const OperandRow *row, const Argument *argument) {
    (void)row;
    fields->has_base = argument->bank != REG_OFF;
    fields->base = argument->code;
}

static void put_address(Fields *fields, const OperandRow *row, const Argument *argument) {
    (void)row;
    fields->address = argument->code % VGPR_CODE;
}

static void put_data(Fields *fields, const OperandRow *row, const Argument *argument) {
    (void)row;
    fields->data = argument->code % VGPR_CODE;
}

// clang-format off
static const OperandRow rows[] = {
    [SDST] = {"an SGPR", REG_WRITABLE, TAKES_NONE, B32, put_dst},
    [SDST64] = {"a pair of SGPRs", REG_WRITABLE, TAKES_NONE, B64, put_dst},
    [SSRC] = {"an SGPR or a constant", REG_SCALAR, TAKES_LITERAL, B32, put_source},
    [SSRC64] = {"two SGPRs or a constant", REG_SCALAR, TAKES_LITERAL, B64, put_source},
    [SREG64] = {"a pair of SGPRs", REG_WRITABLE, TAKES_NONE, B64, put_source},
    [BARRIER] = {"m0 or a barrier number", REG_M0, TAKES_INLINE, B32, put_source},
    [IMM16] = {"an integer", 0, TAKES_FIELD, B32, put_imm16},
    [LABEL] = {"a label", 0, TAKES_FIELD, B32, put_label},
    [COUNTERS] = {"counters or an integer", 0, TAKES_FIELD, B32, put_imm16},

    [SDATA] = {"an SGPR", REG_SGPR | REG_NULL, TAKES_NONE, B32, put_dst},
    [SDATA64] = {"a pair of SGPRs", REG_SGPR | REG_NULL, TAKES_NONE, B64, put_dst},
    [SDATA128] = {"four SGPRs", REG_SGPR | REG_NULL, TAKES_NONE, B128, put_dst},
    [SDATA256] = {"eight SGPRs", REG_SGPR | REG_NULL, TAKES_NONE, B256, put_dst},
    [SBASE] = {"a pair of SGPRs", REG_SGPR | REG_EXEC, TAKES_NONE, B64, put_base},
    [SOFFSET] = {"an SGPR or an integer", REG_WRITABLE, TAKES_FIELD, B32, put_offset},

    [VDST] = {"a VGPR", REG_VGPR, TAKES_NONE, B32, put_dst},
    [VDST64] = {"a pair of VGPRs", REG_VGPR, TAKES_NONE, B64, put_dst},
    [VDST128] = {"four VGPRs", REG_VGPR, TAKES_NONE, B128, put_dst},
    [HDST] = {"a VGPR", REG_VGPR, TAKES_NONE, F16, put_dst},
    [LANE_DST] = {"an SGPR", REG_MASKS, TAKES_NONE, B32, put_dst},
    [RESULT] = {"a lane mask of the wave's size", REG_MASKS, TAKES_NONE, LANES, put_result},
    [CARRY] = {"a lane mask of the wave's size", REG_MASKS, TAKES_NONE, LANES, put_carry},
    [MASK] = {"a lane mask of the wave's size", REG_MASKS, TAKES_NONE, LANES, put_mask},
    [VGPR] = {"a VGPR", REG_VGPR, TAKES_NONE, B32, put_source},
    [VSRC] = {"a register or a constant", REG_ANY, TAKES_LITERAL, B32, put_source},
    [VSRC64] = {"two registers or a constant", REG_ANY, TAKES_LITERAL, B64, put_source},
    [FSRC] = {"a register or a constant", REG_ANY, TAKES_LITERAL, F32, put_source},
    [DSRC] = {"two registers or a constant", REG_ANY, TAKES_LITERAL, F64, put_source},
    [HSRC] = {"a register or a constant", REG_ANY, TAKES_LITERAL, F16, put_source},
    [ISRC] = {"a register or a constant", REG_ANY, TAKES_LITERAL, I16, put_source},
    [LITERAL] = {"a constant", 0, TAKES_LITERAL, B32, put_literal},

    [VADDR] = {"one VGPR, or two before 'off'", REG_VGPR, TAKES_NONE, ADDRESS, put_address},
    [VADDR64] = {"a pair of VGPRs", REG_VGPR, TAKES_NONE, B64, put_address},
    [SADDR] = {"a pair of SGPRs or 'off'", REG_SGPR | REG_OFF, TAKES_NONE, B64, put_base},
    [LDS_ADDR] = {"a VGPR", REG_VGPR, TAKES_NONE, B32, put_address},
    [VDATA] = {"a VGPR", REG_VGPR, TAKES_NONE, B32, put_data},
    [VDATA64] = {"a pair of VGPRs", REG_VGPR, TAKES_NONE, B64, put_data},
    [VDATA128] = {"four VGPRs", REG_VGPR, TAKES_NONE, B128, put_data},
};
// clang-format on

static unsigned registers_in(const Fields *fields, ValueType type) {
    static const unsigned counts[] = {[B32] = 1, [B64] = 2, [B128] = 4, [B256] = 8,
                                      [F32] = 1, [F64] = 2, [F16] = 1,  [I16] = 1};
    if (type == LANES)
        return fields->as->wave32 ? 1 : 2;
    if (type == ADDRESS)
        return fields->line->arguments[fields->line->count - 1].bank == REG_OFF ? 2 : 1;
    return counts[type];
}

static bool accepts(const Fields *fields, const OperandRow *row, const Argument *argument) {
    if (argument->kind != ARG_REGISTER)
        return row->immediates != TAKES_NONE;
    return row->registers & argument->bank &&
           (!argument->count || argument->count == registers_in(fields, row->type));
}

void put_operand(Fields *fields, OperandKind kind, const Argument *argument) {
    const OperandRow *row = &rows[kind];
    bool is_float = row->type == F16 || row->type == F32 || row->type == F64;
    if (!accepts(fields, row, argument))
        refuse(fields, argument->place, "expected %s", row->wanted);
    else if ((argument->negated || argument->absolute) && !(is_float && row->immediates))
        refuse(fields, argument->place, "only a floating-point source takes neg or abs");
    else if (argument->half && !is_half(row))
        refuse(fields, argument->place, "only a 16-bit operand takes .l or .h");
    else if (argument->half && !fields->as->true16)
        refuse(fields, argument->place, ".l and .h need gfx11 or later and -mattr=+real-true16");
    else
        row->encode(fields, row, argument);
}
