// Implements the directives that add bytes to the current section.
#include "as/control.h"
#include "as/directives.h"
#include "as/expr.h"
#include "as/fixups.h"
#include "as/floats.h"
#include "as/sections.h"

#include <inttypes.h>

static const uint32_t s_nop_word = 0xbf800000;

void directive_integers(Assembler *as, int size) {
    if (lex_at_end(as))
        return;
    do
        emit_value(as, as->at.current, parse_operand_expression(as), (unsigned)size);
    while (lex_accept(as, ","));
}

void directive_floats(Assembler *as, int size) {
    do {
        Place place = as->token.place;
        uint64_t bits;
        if (!float_bits(parse_float(as, 8 * (unsigned)size), 8 * (unsigned)size, &bits))
            as_fail(as, place, "the number is out of range for a %d-bit float", 8 * size);
        section_add(as, as->at.current, &bits, (size_t)size, place);
    } while (lex_accept(as, ","));
}

void directive_strings(Assembler *as, int terminated) {
    do {
        Place place = as->token.place;
        Str bytes = lex_string(as);
        section_add(as, as->at.current, bytes.data, bytes.size, place);
        section_grow(as, as->at.current, (uint64_t)terminated, place);
    } while (lex_accept(as, ",") || (!terminated && as->token.kind == TOKEN_STRING));
}

void directive_leb(Assembler *as, int kind) {
    do
        emit_leb(as, as->at.current, parse_expression(as), (FixupKind)kind);
    while (lex_accept(as, ","));
}

static void repeat(Assembler *as, uint64_t count, unsigned size, uint64_t pattern) {
    AsSection *section = as->at.current;
    if (!count || !size)
        return;
    section_add(as, section, &pattern, size, as->statement);
    uint64_t total;
    if (__builtin_mul_overflow(count - 1, size, &total))
        total = UINT64_MAX;
    char *room = section_grow(as, section, total, as->statement);
    for (uint64_t at = 0; room && pattern && at < total; at += size)
        memcpy(room + at, &pattern, size);
}

static uint64_t parse_pattern(Assembler *as, unsigned size) {
    int64_t limit = (int64_t)1 << 8 * size;
    return (uint64_t)(parse_in_range(as, "fill value", -limit / 2, limit - 1) & (limit - 1));
}

// As in the GNU assembler, the value has four bytes and any others are zero.
void directive_fill(Assembler *as, int unused) {
    (void)unused;
    int64_t count = parse_in_range(as, "count", 0, INT64_MAX);
    int64_t size = lex_accept(as, ",") ? parse_in_range(as, "size", 0, 8) : 1;
    repeat(as, (uint64_t)count, (unsigned)size, lex_accept(as, ",") ? parse_pattern(as, 4) : 0);
}

void directive_space(Assembler *as, int unused) {
    (void)unused;
    int64_t size = parse_in_range(as, "size", 0, INT64_MAX);
    repeat(as, (uint64_t)size, 1, lex_accept(as, ",") ? parse_pattern(as, 1) : 0);
}

void directive_org(Assembler *as, int unused) {
    (void)unused;
    const AsSection *section = as->at.current;
    Operand operand = parse_expression(as);
    Value value = operand_value(as, &operand);
    uint64_t offset = value.plus && value.plus->section == section && !value.minus
                          ? value.plus->value + value.number
                          : operand_constant(as, &operand);
    if ((int64_t)offset < (int64_t)section->size)
        as_fail(as, operand.place, ".org cannot move back, from %" PRIu64 " to %" PRId64,
                section->size, (int64_t)offset);
    repeat(as, offset - section->size, 1, lex_accept(as, ",") ? parse_pattern(as, 1) : 0);
}

// [, [fill] [, most bytes to skip]]. Without a fill, code is padded with s_nop.
static void pad_to(Assembler *as, uint64_t align, unsigned size) {
    AsSection *section = as->at.current;
    bool has_fill = lex_accept(as, ",") && !token_is(&as->token, ",");
    uint64_t pattern = has_fill ? parse_pattern(as, size) : 0;
    int64_t most = lex_accept(as, ",") ? parse_in_range(as, "limit", 1, INT64_MAX) : INT64_MAX;
    uint64_t gap = -section->size & (align - 1);
    section->align = max_u64(section->align, align);
    if (gap > (uint64_t)most)
        return;
    if (!has_fill && section->flags & SHF_EXECINSTR && section->type != SHT_NOBITS) {
        pattern = s_nop_word;
        size = sizeof s_nop_word;
    }
    section_grow(as, section, gap % size, as->statement);
    repeat(as, gap / size, size, pattern);
}

void directive_balign(Assembler *as, int size) {
    pad_to(as, parse_alignment(as), (unsigned)size);
}

void directive_p2align(Assembler *as, int size) {
    pad_to(as, parse_log_alignment(as), (unsigned)size);
}

void directive_incbin(Assembler *as, int unused) {
    (void)unused;
    Str bytes;
    parse_included_file(as, &bytes);
    if (lex_accept(as, ",") && !token_is(&as->token, ","))
        bytes = str_skip(bytes, (size_t)parse_in_range(as, "skip", 0, (int64_t)bytes.size));
    if (lex_accept(as, ","))
        bytes.size = min_u64(bytes.size, (uint64_t)parse_in_range(as, "count", 0, INT64_MAX));
    section_add(as, as->at.current, bytes.data, bytes.size, as->statement);
}

void directive_ident(Assembler *as, int unused) {
    (void)unused;
    Str text = lex_string(as);
    AsSection *comment =
        section_special(as, STR(".comment"), SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, as->statement);
    comment->entry_size = 1;
    section_grow(as, comment, comment->size == 0, as->statement);
    section_add(as, comment, text.data, text.size, as->statement);
    section_grow(as, comment, 1, as->statement);
}

static const amdgpu_reloc *parse_reloc_type(Assembler *as) {
    static const struct {
        const char *name;
        uint32_t type;
    } generic[] = {
        {"BFD_RELOC_NONE", R_AMDGPU_NONE},
        {"BFD_RELOC_32", R_AMDGPU_ABS32},
        {"BFD_RELOC_64", R_AMDGPU_ABS64},
    };
    for (size_t i = 0; i < COUNT(generic); i++)
        if (lex_accept(as, generic[i].name))
            return amdgpu_reloc_by_type(generic[i].type);
    for (uint32_t type = 0; type <= UINT8_MAX; type++) {
        const amdgpu_reloc *row = amdgpu_reloc_by_type(type);
        if (row && lex_accept(as, row->name))
            return row;
    }
    lex_unexpected(as, "a relocation type such as R_AMDGPU_ABS64");
}

void directive_reloc(Assembler *as, int unused) {
    static const Expr zero = {EXPR_NUMBER};
    (void)unused;
    Operand where = parse_expression(as);
    lex_expect(as, ",");
    const amdgpu_reloc *row = parse_reloc_type(as);
    Operand target = {row, lex_accept(as, ",") ? parse_expression(as).expr : &zero, where.place};
    VEC_PUSH(as->task, as->fixups,
             (Fixup){FIXUP_RECORD, row->bytes, as->at.current, 0, where.expr, target});
}
