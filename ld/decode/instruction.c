// Decodes one instruction by the tables.
#include "decode/tables.h"

enum {
    // Codes of a source field.
    CODE_DPP8 = 233,
    CODE_DPP8_FETCH_INACTIVE = 234,
    CODE_SDWA = 249,
    CODE_DPP = 250,

    // Bits of an SDWA instruction.
    SDWA_RESULT_AT = 40,
    SDWA_HAS_RESULT_AT = 47,
    SDWA_SCALAR_SOURCE_0_AT = 55,
    SDWA_SCALAR_SOURCE_1_AT = 63,

    MOST_SGPRS = 106,
    VOPD_FIRST_RESULT_AT = 56,
    TOP_OF_VOPC = 0x3e, // Its seven highest bits.
    READ_SIZE = 24,     // The longest instruction, and the word that a field at its end is read by.
};

// These return small structs, which cost more through memory than all their work does.
#define ALWAYS_INLINE inline __attribute__((always_inline))

const DecoderTable *decoder_table_of(const Processor *processor) {
    static const struct {
        Generation since;
        uint16_t traits;
        const DecoderTable *table;
    } tables[] = {
        {GFX13, 0, &decoder_gfx13},  {GFX12_5, 0, &decoder_gfx125},
        {GFX12, 0, &decoder_gfx12},  {GFX11_7, 0, &decoder_gfx117},
        {GFX11, 0, &decoder_gfx11},  {GFX10, 0, &decoder_gfx10},
        {GFX9_4, 0, &decoder_gfx94}, {GFX9, TRAIT_UNIFIED_VGPRS, &decoder_gfx90a},
        {GFX9, 0, &decoder_gfx9},
    };
    for (size_t i = 0; i < COUNT(tables); i++)
        if (processor_generation(processor) >= tables[i].since &&
            processor_has(processor, tables[i].traits))
            return tables[i].table;
    return NULL;
}

static inline uint32_t field_get(const char *bytes, Field field) {
    return (uint32_t)((uint64_t)load32(bytes + field.byte) << MAX_SCALE >> field.shift) &
           field.mask;
}

static inline uint32_t bits_at(const char *bytes, unsigned at, unsigned count) {
    return load32(bytes + at / 8) >> at % 8 & ((1u << count) - 1);
}

static inline const Format *find_format(const DecoderTable *table, const char *bytes) {
    return &table->formats[table->format_by_top[load32(bytes) >> 23]];
}

static inline const Row *find_row(const Format *format, const char *bytes) {
    uint32_t opcode = field_get(bytes, format->opcode[0]);
    if (format->opcode[1].mask)
        opcode |= field_get(bytes, format->opcode[1]) | field_get(bytes, format->opcode[2]);
    return &decoder_rows[opcode < format->row_count ? format->rows[opcode] : 0];
}

// An operand as a source field would number it: SGPRs, then constants, then vector registers.
typedef struct {
    unsigned code, width;
    bool is_agpr;
} Coded;

static ALWAYS_INLINE Coded apply_switches(const Format *format, const Operand *operand,
                                          const char *bytes, Coded coded) {
    int width = (int)coded.width;
    if (operand->flags & BY_DMASK)
        width = (int)max_u64(coded.width,
                             (unsigned)__builtin_popcount(bits_at(bytes, format->dmask_at, 4)));
    for (size_t i = 0; i < COUNT(operand->switches) && operand->switches[i].at; i++) {
        Switch it = operand->switches[i];
        width += it.change * (it.at == SWITCH_HAS_BASE
                                  ? bits_at(bytes, format->base_at, 7) != format->no_base
                                  : (int)bits_at(bytes, it.at, 1));
    }
    if (operand->flags & OTHER_BANK)
        coded.code |= !bits_at(bytes, VOPD_FIRST_RESULT_AT, 1);
    bool is_agpr = operand->agpr_at ? bits_at(bytes, operand->agpr_at, 1) : operand->flags & AGPR;
    return (Coded){coded.code, width < 0 ? 0 : (unsigned)width, is_agpr};
}

static inline unsigned without_half(const Operand *operand, unsigned code) {
    return code & ~(operand->flags & HALF & code >> 1);
}

static ALWAYS_INLINE Coded read_operand(const Format *format, const Operand *operand,
                                        bool is_wave64, const char *bytes) {
    unsigned code = field_get(bytes, operand->field) | (operand->flags & VECTOR);
    Coded coded = {without_half(operand, code), operand->width[is_wave64]};
    return operand->flags & VARIES ? apply_switches(format, operand, bytes, coded) : coded;
}

static ALWAYS_INLINE RegisterFile file_of(const DecoderTable *table, Coded coded) {
    RegisterFile file = table->file_by_code[coded.code];
    return coded.is_agpr && file == FILE_VGPR ? FILE_AGPR : file;
}

static inline Registers make_registers(const DecoderTable *table, const Operand *operand,
                                       Coded coded) {
    return (Registers){(uint8_t)(coded.width ? file_of(table, coded) : FILE_NONE),
                       (uint8_t)coded.code, (uint8_t)coded.width, (uint8_t)operand->flags,
                       operand->slot};
}

// Appends the row's operands, and returns how many words of literal follow.
static ALWAYS_INLINE unsigned add_operands(const DecoderTable *table, const Format *format,
                                           const Row *row, bool is_wave64, const char *bytes,
                                           Instruction *out) {
    unsigned literal_words = row->literal_words, count = row->operand_count;
    Registers *registers = out->operands + out->operand_count;
    out->operand_count += (uint8_t)count;
    for (unsigned i = 0; i < count; i++) {
        const Operand *operand = &decoder_operands[row->operands[i]];
        Coded coded = read_operand(format, operand, is_wave64, bytes);
        if (coded.code == CODE_LITERAL && !literal_words)
            literal_words = 1;
        if (coded.code == CODE_LITERAL_64 && table->has_literal_64)
            literal_words = 2;
        registers[i] = make_registers(table, operand, coded);
    }
    return literal_words;
}

static inline bool is_extension(unsigned source) {
    return (source - CODE_SDWA <= CODE_DPP - CODE_SDWA) |
           (source - CODE_DPP8 <= CODE_DPP8_FETCH_INACTIVE - CODE_DPP8);
}

// DPP and SDWA keep the first source in the low byte of an added word. SDWA can also make either
// source scalar, and can give a comparison a result other than vcc.
static void read_extension(const DecoderTable *table, const Format *format, const Row *row,
                           bool is_wave64, bool is_sdwa, const char *bytes, Instruction *out) {
    for (unsigned i = 0; i < row->operand_count; i++) {
        const Operand *operand = &decoder_operands[row->operands[i]];
        Registers *registers = &out->operands[i];
        if (operand->field.byte == format->first_source.byte &&
            operand->field.mask == format->first_source.mask) {
            bool is_scalar = is_sdwa && bits_at(bytes, SDWA_SCALAR_SOURCE_0_AT, 1);
            unsigned code = bits_at(bytes, 32u * row->words, 8) + (is_scalar ? 0 : CODE_FIRST_VGPR);
            *registers = make_registers(table, operand,
                                        (Coded){without_half(operand, code), registers->count});
        } else if (is_sdwa && operand->slot == 1 && bits_at(bytes, SDWA_SCALAR_SOURCE_1_AT, 1)) {
            *registers =
                make_registers(table, operand, (Coded){registers->first, registers->count});
        }
    }
    if (is_sdwa && bits_at(bytes, 25, 7) == TOP_OF_VOPC && bits_at(bytes, SDWA_HAS_RESULT_AT, 1))
        out->operands[out->operand_count++] =
            make_registers(table, &(Operand){.flags = WRITES},
                           (Coded){bits_at(bytes, SDWA_RESULT_AT, 7), is_wave64 ? 2 : 1});
}

bool instruction_decode(const DecoderTable *table, unsigned wave_size, Str code, Instruction *out) {
    char padded[READ_SIZE];
    const char *bytes = code.data;
    if (code.size < READ_SIZE)
        bytes = memcpy(memset(padded, 0, sizeof padded), code.data, code.size);

    const Format *format = find_format(table, bytes);
    const Row *row = find_row(format, bytes);
    if (!row->words)
        return false;
    bool is_wave64 = wave_size == 64;
    out->operand_count = 0;
    unsigned more_words = add_operands(table, format, row, is_wave64, bytes, out);
    if (format->is_dual) {
        const Row *second = find_row(format + 1, bytes);
        if (!second->words)
            return false;
        more_words = (unsigned)max_u64(
            more_words, add_operands(table, format + 1, second, is_wave64, bytes, out));
    }
    out->literal_at = (uint8_t)(4 * row->words);

    unsigned source = field_get(bytes, format->first_source);
    if (is_extension(source)) {
        read_extension(table, format, row, is_wave64, source == CODE_SDWA, bytes, out);
        out->literal_at += 4;
        more_words = 0;
    }
    out->immediate = (int32_t)((field_get(bytes, format->immediate) ^ format->sign) - format->sign);
    out->size = (uint8_t)(out->literal_at + 4 * more_words);
    out->role = row->role;
    out->is_dual = format->is_dual;
    return true;
}

void skim_watch_nothing(Skim *skim) {
    uint8_t *watched = memset(skim->watched, 0, sizeof skim->watched);
    watched[CODE_DPP8] = watched[CODE_DPP8_FETCH_INACTIVE] = watched[CODE_DPP] = 1;
    watched[CODE_SDWA] = watched[CODE_LITERAL_64] = watched[CODE_LITERAL] = 1;
}

// How far above `first` the highest mark up to `last` lies.
static uint32_t highest_seen(const Skim *skim, uint32_t first, uint32_t last) {
    while (last >= first + 8 && !load64(skim->seen + last - 7))
        last -= 8;
    while (last > first && !skim->seen[last])
        last--;
    return last - first;
}

void skim_finish(const DecoderTable *table, Skim *skim) {
    uint32_t sgpr_count = MOST_SGPRS, *named = skim->named;
    while (table->file_by_code[sgpr_count - 1] != FILE_SGPR)
        sgpr_count--;
    named[FILE_VGPR] = (uint32_t)max_u64(
        named[FILE_VGPR], highest_seen(skim, CODE_FIRST_VGPR, sizeof skim->seen - 1));
    named[FILE_SGPR] = (uint32_t)max_u64(named[FILE_SGPR], highest_seen(skim, 0, sgpr_count));
}

// Returns the size of the instruction, or 0 if it has to be decoded in full.
static __attribute__((noinline)) unsigned skim_any(const DecoderTable *table, const Format *format,
                                                   const Row *row, bool is_wave64,
                                                   const char *bytes, Skim *skim) {
    if (format->is_dual || row->literal_words ||
        is_extension(field_get(bytes, format->first_source)))
        return 0;
    unsigned words = row->words;
    for (size_t i = 0; i < row->operand_count; i++) {
        const Operand *operand = &decoder_operands[row->operands[i]];
        Coded it = read_operand(format, operand, is_wave64, bytes);
        if (it.code == CODE_LITERAL) {
            words = row->words + 1u;
            continue;
        }
        if (operand->flags & INDEXED || it.code == CODE_LITERAL_64 ||
            (it.width > 8
                 ? memchr(skim->watched + it.code, 1, it.width) != NULL
                 : load64(skim->watched + it.code) & ~(UINT64_MAX << 4 * it.width << 4 * it.width)))
            return 0;
        uint32_t *named = &skim->named[file_of(table, it)],
                 top = it.width ? (uint8_t)it.code + it.width : 0;
        if (top > *named)
            *named = top;
    }
    return 4 * words;
}

// Returns false if an operand is watched, or adds a word. It does the same few things whatever the
// operands are: which opcode comes next cannot be predicted, so a branch on their number or their
// kind would cost more than it saves.
static ALWAYS_INLINE bool skim_plain(const Row *row, bool is_wave64, const char *bytes,
                                     Skim *skim) {
    uint64_t words = load64(bytes);
#pragma GCC unroll 4
    for (size_t i = 0; i < PLAIN_OPERANDS; i++) {
        const Operand *operand = &decoder_operands[row->operands[i]];
        const PlainOperand *it = &operand->plain;
        uint64_t turned = words >> it->rotation | words << (-it->rotation & 63);
        size_t code = ((uint32_t)turned & operand->field.mask) | it->first_code;
        if (load32(skim->watched + code) & it->bytes[is_wave64])
            return false;
        skim->seen[code + operand->width[is_wave64]] = 1;
    }
    return true;
}

size_t instructions_skim(const DecoderTable *table, unsigned wave_size, Str code, size_t limit,
                         Skim *skim) {
    limit = min_u64(limit, code.size < READ_SIZE ? 0 : code.size - READ_SIZE + 1);
    const char *bytes = code.data, *end = bytes + limit;
    const bool is_wave64 = wave_size == 64;
    for (const uint32_t stopping_roles = skim->stopping_roles; bytes < end;) {
        const Format *format = find_format(table, bytes);
        const Row *row = find_row(format, bytes);
        if (stopping_roles >> row->role & 1)
            break;
        // With the format's length, the next instruction does not have to wait for this row.
        size_t size = row->is_plain && skim_plain(row, is_wave64, bytes, skim)
                          ? 4u * format->words
                          : skim_any(table, format, row, is_wave64, bytes, skim);
        if (!size)
            break;
        bytes += size;
    }
    return (size_t)(bytes - code.data);
}
