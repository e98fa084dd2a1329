// Fits a line to its instruction: the short encoding if that can hold it, else VOP3.
#include "as/gpu.h"
#include "as/isa.h"
#include "as/report.h"
#include "as/sections.h"

static Isa isa_of(Assembler *as) {
    Generation generation = processor_generation(need_processor(as, "an instruction"));
    if (generation < GFX9 || generation >= GFX12_5)
        as_fail(as, as->statement, "instructions for %s are not supported; write them with .long",
                as->processor->name);
    return generation < GFX10   ? ISA_GFX9
           : generation < GFX11 ? ISA_GFX10
           : generation < GFX12 ? ISA_GFX11
                                : ISA_GFX12;
}

static bool is_vector(Format format) {
    return format >= VOP1 && format <= VOP3;
}

static unsigned operand_count(const Instruction *instruction) {
    unsigned count = 0;
    while (count < MAX_OPERANDS && instruction->operands[count])
        count++;
    return count;
}

// A comparison's vcc, the vcc of v_cndmask and a scalar load's zero offset may be left out.
static void supply_omitted(const Assembler *as, const Instruction *instruction, Line *line) {
    unsigned count = operand_count(instruction);
    if (line->count + 1 != count)
        return;
    Argument vcc = {ARG_REGISTER, as->statement, REG_SGPR, VCC_CODE, as->wave32 ? 1 : 2};
    OperandKind last = instruction->operands[count - 1];
    if (instruction->operands[0] == RESULT) {
        memmove(line->arguments + 1, line->arguments, line->count++ * sizeof(Argument));
        line->arguments[0] = vcc;
    } else if (last == MASK && instruction->operands[1] != CARRY) {
        line->arguments[line->count++] = vcc;
    } else if (last == SOFFSET) {
        line->arguments[line->count++] = (Argument){ARG_INTEGER, as->statement};
    }
}

static bool takes_modifier(const Fields *fields, ModifierKind kind) {
    Format format = fields->format;
    unsigned flags = format == VOP3 ? fields->instruction->flags : 0;
    // gfx94x and gfx12 give the cache bits of vector memory other names and meanings.
    bool flat = format == FLAT || format == GLOBAL, old = fields->isa < ISA_GFX12;
    bool flat_bits = flat && old && processor_generation(fields->as->processor) != GFX9_4;
    bool cache_bits = flat_bits || (format == SMEM && old);
    const bool takes[MODIFIER_COUNT] = {
        [MODIFIER_OFFSET] = flat || format == SMEM || format == DS,
        [MODIFIER_GLC] = cache_bits,
        [MODIFIER_SLC] = flat_bits,
        [MODIFIER_DLC] = cache_bits && fields->isa != ISA_GFX9,
        [MODIFIER_CLAMP] = flags & (CLAMPS | SCALES),
        [MODIFIER_SCALE] = flags & SCALES,
        [MODIFIER_OP_SEL] = format == VOP3 && (flags & SELECTS || fields->suffixed),
    };
    return takes[kind];
}

// op_sel lists the sources and then the destination. It alone chooses the half of an SGPR; for a
// VGPR it repeats the suffix.
static void select_halves(Fields *fields) {
    const Line *line = fields->line;
    for (unsigned i = 0; fields->suffixed && i < line->count; i++)
        if (line->arguments[i].bank == REG_VGPR && !line->arguments[i].half)
            refuse(fields, line->arguments[i].place, "this VGPR needs .l or .h, like the others");

    const Modifier *op_sel = &line->modifiers[MODIFIER_OP_SEL];
    if (!op_sel->given)
        return;
    unsigned bits = (unsigned)op_sel->value, count = fields->source_count;
    unsigned high = (bits & ((1u << count) - 1)) | (bits >> count & 1 ? DST_BIT : 0);
    if (bits >> count > 1)
        refuse(fields, op_sel->name.place, "op_sel has more bits than there are operands");
    if ((high ^ fields->high) & fields->suffixed)
        refuse(fields, op_sel->name.place, "op_sel disagrees with the .l or .h of a VGPR");
    fields->high = high;
}

static void check_scalar_reads(Fields *fields) {
    unsigned most = fields->isa == ISA_GFX9 || fields->instruction->flags & ONE_SCALAR ? 1 : 2;
    if (fields->scalar_count + fields->has_literal > most)
        refuse(
            fields, fields->as->statement,
            "too many scalar sources: on %s this instruction reads at most %u SGPR%s or literal%s",
            fields->as->processor->name, most, most > 1 ? "s" : "", most > 1 ? "s" : "");
}

static void emit(const Fields *fields, uint32_t *words, unsigned count) {
    Assembler *as = fields->as;
    AsSection *section = as->at.current;
    if (fields->deferred) {
        Operand operand = fields->deferred->operand;
        VEC_PUSH(as->task, as->fixups,
                 fields->has_literal
                     ? (Fixup){FIXUP_LITERAL, 4, section, section->size + 4 * count, NULL, operand}
                     : (Fixup){FIXUP_BRANCH, 2, section, section->size, NULL, operand});
    }
    if (fields->rounded)
        as_warn(as, as->statement,
                "a literal holds the high half of a double; the low half is lost");
    words[count] = fields->literal;
    section_add(as, section, words, 4 * (count + fields->has_literal), as->statement);
}

// Emits the line in `format` if it fits.
static bool try_format(Fields *fields, Format format) {
    const Line *line = fields->line;
    *fields = (Fields){fields->as, fields->isa, fields->instruction, line, format};
    for (unsigned i = 0; i < line->count; i++)
        put_operand(fields, fields->instruction->operands[i], &line->arguments[i]);
    for (ModifierKind kind = 0; kind < MODIFIER_COUNT; kind++) {
        const Token *name = &line->modifiers[kind].name;
        if (line->modifiers[kind].given && !takes_modifier(fields, kind))
            refuse(fields, name->place, "'%.*s' does not apply to this instruction on %s",
                   STR_ARG(name->text), fields->as->processor->name);
    }
    if (is_vector(format)) {
        select_halves(fields);
        check_scalar_reads(fields);
    }
    uint32_t words[4];
    unsigned count = encode(fields, words);
    if (!fields->fault)
        emit(fields, words, count);
    return !fields->fault;
}

void assemble_instruction(Assembler *as, Str mnemonic) {
    Isa isa = isa_of(as);
    bool e32 = str_ends_with(mnemonic, STR("_e32")), e64 = str_ends_with(mnemonic, STR("_e64"));
    Str name = {mnemonic.data, mnemonic.size - (e32 || e64 ? 4 : 0)};
    bool known;
    const Instruction *instruction = find_instruction(as, name, isa, &known);
    if (!known)
        as_fail(as, as->statement, "instruction '%.*s' is unknown or not supported",
                STR_ARG(mnemonic));
    bool try_short = instruction && instruction->format != VOP3 && !e64;
    bool try_long =
        instruction && is_vector(instruction->format) && !(instruction->flags & SHORT_ONLY) && !e32;
    if (!try_short && !try_long)
        as_fail(as, as->statement, "%s has no instruction '%.*s'", as->processor->name,
                STR_ARG(mnemonic));

    Line line = {0};
    parse_line(as, isa, instruction, &line);
    supply_omitted(as, instruction, &line);
    unsigned count = operand_count(instruction);
    if (line.count != count)
        as_fail(as, as->statement, "%s takes %u operand%s, not %u", instruction->name, count,
                count == 1 ? "" : "s", line.count);
    Fields fields = {as, isa, instruction, &line};
    if (!(try_short && try_format(&fields, instruction->format)) &&
        !(try_long && try_format(&fields, VOP3)))
        as_fail(as, fields.fault_place, "%s", fields.fault);
}
