// Turns operands into numbers and relocation records. The arithmetic is that of relocs/.
#include "as/fixups.h"

#include "as/expr.h"
#include "as/sections.h"
#include "as/symbols.h"

#include <inttypes.h>

// Nothing moves once it is placed, so a LEB128 number that is not yet known is padded to this.
enum { DEFERRED_LEB_SIZE = 5 };

unsigned encode_leb(char *out, uint64_t number, bool is_signed, unsigned size) {
    for (unsigned count = 1;; count++) {
        uint64_t low = number & 0x7f;
        number = is_signed ? (uint64_t)((int64_t)number >> 7) : number >> 7;
        bool last = count >= size && number == (is_signed && low & 0x40 ? UINT64_MAX : 0);
        *out++ = (char)(last ? low : low | 0x80);
        if (last)
            return count;
    }
}

static void check_fits(Assembler *as, Place place, uint64_t number, unsigned size) {
    if (!fits_bits(number, 8 * size))
        as_fail(as, place, "%" PRId64 " does not fit in %u bits", (int64_t)number, 8 * size);
}

static void defer(Assembler *as, AsSection *section, Operand operand, FixupKind kind,
                  unsigned size) {
    section_grow(as, section, size, operand.place);
    VEC_PUSH(as->task, as->fixups,
             (Fixup){kind, size, section, section->size - size, NULL, operand});
}

void emit_value(Assembler *as, AsSection *section, Operand operand, unsigned size) {
    uint64_t number;
    if (operand_is_constant(as, &operand, &number)) {
        check_fits(as, operand.place, number, size);
        section_add(as, section, &number, size, operand.place);
    } else {
        defer(as, section, operand, FIXUP_DATA, size);
    }
}

void emit_leb(Assembler *as, AsSection *section, Operand operand, FixupKind kind) {
    uint64_t number;
    char bytes[MAX_LEB_SIZE];
    if (operand_is_constant(as, &operand, &number))
        section_add(as, section, bytes, encode_leb(bytes, number, kind == FIXUP_SLEB, 0),
                    operand.place);
    else
        defer(as, section, operand, kind, DEFERRED_LEB_SIZE);
}

static char *field_of(const Fixup *fixup) {
    return fixup->section->bytes.items + fixup->offset;
}

static void resolve_leb(Assembler *as, const Fixup *fixup) {
    char bytes[MAX_LEB_SIZE];
    uint64_t number = operand_constant(as, &fixup->operand);
    if (encode_leb(bytes, number, fixup->kind == FIXUP_SLEB, fixup->size) > fixup->size)
        as_fail(as, fixup->operand.place, "%" PRId64 " needs more than %u bytes; define it above",
                (int64_t)number, fixup->size);
    memcpy(field_of(fixup), bytes, fixup->size);
}

// The type for an operand without a specifier. As in llvm-mc, a symbol in an instruction counts
// from the literal unless something is subtracted from it.
static const amdgpu_reloc *implied_row(Assembler *as, const Fixup *fixup, Value value) {
    const Operand *operand = &fixup->operand;
    if (fixup->kind == FIXUP_BRANCH)
        return amdgpu_reloc_by_type(R_AMDGPU_REL16);
    if (fixup->size < 4)
        as_fail(as, operand->place, "no relocation fits a field of %u bits", 8 * fixup->size);
    // Graphics drivers supply these two.
    if (value.plus && (str_equal(value.plus->name, STR("SCRATCH_RSRC_DWORD0")) ||
                       str_equal(value.plus->name, STR("SCRATCH_RSRC_DWORD1"))))
        return amdgpu_reloc_by_type(R_AMDGPU_ABS32_LO);
    if (value.minus || (fixup->kind == FIXUP_LITERAL && expr_has_bare_symbol(operand->expr)))
        return amdgpu_reloc_by_type(fixup->size == 4 ? R_AMDGPU_REL32 : R_AMDGPU_REL64);
    return amdgpu_reloc_by_type(fixup->size == 4 ? R_AMDGPU_ABS32 : R_AMDGPU_ABS64);
}

// A local label is written as its section plus an offset, except where the linker must know the
// symbol: to give it a GOT slot, or to find its piece of a merged section.
static bool goes_by_section(const Record *record) {
    const AsSymbol *symbol = record->symbol;
    return symbol && symbol->section && symbol_binding(symbol) == STB_LOCAL &&
           record->row->form != AMDGPU_RELOC_GOTREL && symbol->type != STT_TLS &&
           symbol->type != STT_GNU_IFUNC && !(symbol->section->flags & SHF_MERGE && record->addend);
}

static void store_addend(Assembler *as, const Fixup *fixup, const Record *record) {
    const amdgpu_reloc *row = record->row;
    // A .reloc leaves the field as the user wrote it, unless there is an addend to put in it.
    if (fixup->kind == FIXUP_RECORD && (!record->addend || !row->bytes))
        return;
    if (!range_fits(fixup->offset, row->bytes, fixup->section->bytes.count))
        as_fail(as, fixup->operand.place, "the addend has no field: it lies outside the section");
    if (amdgpu_reloc_store_addend(row, record->addend, field_of(fixup)) != AMDGPU_RELOC_OK)
        as_warn(as, fixup->operand.place,
                "addend %" PRId64 " of %s cannot be stored in a REL field, and will be read as "
                "%" PRId64 "; add it with a separate instruction",
                record->addend, row->name, amdgpu_reloc_read_addend(row, field_of(fixup)));
}

static void add_record(Assembler *as, const Fixup *fixup, const amdgpu_reloc *row, Value value) {
    Record record = {fixup->offset, row, value.plus, (int64_t)value.number};
    // A .reloc gets the very symbol that it names.
    if (goes_by_section(&record) && (fixup->kind != FIXUP_RECORD || value.plus->temporary)) {
        record.addend = (int64_t)(value.number + value.plus->value);
        record.symbol = value.plus->section->symbol;
    }
    if (record.symbol)
        record.symbol->needed = true;
    if (as->os_abi != ELFOSABI_AMDGPU_HSA)
        store_addend(as, fixup, &record);
    else if (fixup->kind == FIXUP_BRANCH)
        amdgpu_reloc_store_addend(row, 0, field_of(fixup)); // Unlinked, it branches to itself.
    VEC_PUSH(as->task, fixup->section->records, record);
}

static void apply_now(Assembler *as, const Fixup *fixup, const amdgpu_reloc *row, Value value) {
    amdgpu_reloc_inputs inputs = {value.plus->value, (int64_t)value.number, fixup->offset};
    int64_t result;
    amdgpu_reloc_status status = amdgpu_reloc_apply(row, &inputs, field_of(fixup), &result);
    amdgpu_reloc_range range = amdgpu_reloc_range_of(row);
    if (status == AMDGPU_RELOC_MISALIGNED)
        as_fail(as, fixup->operand.place, "the target is not a whole number of words away");
    if (status == AMDGPU_RELOC_OVERFLOW)
        as_fail(as, fixup->operand.place,
                "the target is out of range: %" PRId64 " is not in [%" PRId64 ", %" PRId64 "]; %s",
                result, range.min, range.max, row->remedy);
}

// A number that came from a global symbol goes back to it, since a relocation was asked for.
static Value by_name(const Operand *operand, Value value) {
    AsSymbol *symbol = expr_global_number(operand->expr);
    if (value_is_number(value) && symbol)
        return (Value){symbol, NULL, value.number - symbol->value};
    return value;
}

static void check_defined(Assembler *as, const Fixup *fixup, const AsSymbol *symbol) {
    if (!symbol || symbol->kind != SYM_UNDEFINED || symbol->has_binding)
        return;
    if (symbol->temporary)
        as_fail(as, fixup->operand.place, "undefined label '%.*s'", STR_ARG(symbol->name));
    if (fixup->kind == FIXUP_BRANCH && symbol->visibility == STV_DEFAULT)
        as_fail(as, fixup->operand.place,
                "undefined label '%.*s'; declare it .globl if another file defines it",
                STR_ARG(symbol->name));
}

static void resolve_record(Assembler *as, Fixup *fixup, Value value) {
    Place place = fixup->operand.place;
    Value where = operand_value(as, &(Operand){NULL, fixup->where, place});
    if (where.minus || (where.plus && !where.plus->section))
        as_fail(as, place, "the place of a .reloc must be an offset or a label of this file");
    if (value.minus)
        as_fail(as, place, "a .reloc cannot subtract a symbol");
    fixup->section = where.plus ? where.plus->section : fixup->section;
    fixup->offset = where.number + (where.plus ? where.plus->value : 0);
    add_record(as, fixup, fixup->operand.specifier, by_name(&fixup->operand, value));
}

static void resolve_field(Assembler *as, const Fixup *fixup, Value value) {
    const Operand *operand = &fixup->operand;
    const amdgpu_reloc *row =
        operand->specifier ? operand->specifier : implied_row(as, fixup, value);
    if (row->bytes != fixup->size)
        as_fail(as, operand->place, "%s needs a field of %u bytes, not %u", row->name, row->bytes,
                fixup->size);
    value = by_name(operand, value);
    if (value_is_number(value))
        as_fail(as, operand->place, "@%s needs a symbol, not a constant", row->specifier);
    if (value.minus) {
        if (!value.plus || value.minus->section != fixup->section ||
            row->form == AMDGPU_RELOC_ABS || fixup->kind == FIXUP_BRANCH)
            as_fail(as, operand->place,
                    "cannot subtract '%.*s': a relocation can only count from its own section",
                    STR_ARG(value.minus->name));
        value.number += fixup->offset - value.minus->value;
    }
    if (!operand->specifier && row->form == AMDGPU_RELOC_PCREL &&
        value.plus->section == fixup->section && symbol_binding(value.plus) == STB_LOCAL)
        apply_now(as, fixup, row, value);
    else
        add_record(as, fixup, row, value);
}

static void resolve_fixup(Assembler *as, void *arg) {
    Fixup *fixup = arg;
    const Operand *operand = &fixup->operand;
    Value value = operand_value(as, operand);
    check_defined(as, fixup, value.plus);
    check_defined(as, fixup, value.minus);
    uint64_t number;
    if (fixup->kind == FIXUP_RECORD) {
        resolve_record(as, fixup, value);
    } else if (fixup->section->type == SHT_NOBITS) {
        as_fail(as, operand->place, "section '%.*s' is @nobits, and can hold only zeros",
                STR_ARG(fixup->section->name));
    } else if (fixup->kind == FIXUP_ULEB || fixup->kind == FIXUP_SLEB) {
        resolve_leb(as, fixup);
    } else if (operand_is_constant(as, operand, &number)) {
        check_fits(as, operand->place, number, fixup->size);
        memcpy(field_of(fixup), &number, fixup->size);
    } else {
        resolve_field(as, fixup, value);
    }
}

void resolve_fixups(Assembler *as) {
    VEC_EACH (fixup, as->fixups)
        as_try(as, resolve_fixup, fixup);
}
