// The layout of the decoder's tables, which scripts/decoder-tables writes.
//
// The top nine bits of an instruction choose a Format, which says where the opcode is. The opcode
// chooses a Row, which lists the fields that hold operands. Bits are numbered through the whole
// instruction, so bit 32 is the lowest of its second word.
#pragma once

#include "decode/instruction.h"

// Some bits of an instruction, in the form in which they are quickest to read.
typedef struct {
    uint8_t byte, shift;
    uint32_t mask;
} Field;

// The field's value is shifted left by `scale`, as for a register number that must be even.
enum { MAX_SCALE = 16 };
#define SCALED(at, count, scale)                                                                   \
    {(at) / 8, (at) % 8 + MAX_SCALE - (scale), ((1u << (count)) - 1) << (scale)}
#define BITS(at, count) SCALED(at, count, 0)

// The flags of an Operand. The first few are those of Registers.
enum {
    READS = OPERAND_READS,
    WRITES = OPERAND_WRITES,
    BASE = OPERAND_BASE,
    ADDRESS = OPERAND_ADDRESS,
    INDEXED = OPERAND_INDEXED,
    AGPR = 1 << 5,       // A vector register here is always an AGPR.
    BY_DMASK = 1 << 6,   // The data of an image: at least one register for each bit of the dmask.
    HALF = 1 << 7,       // Bit 7 of a VGPR's number picks a 16-bit half.
    VECTOR = 1 << 8,     // The field holds a VGPR's own number, and not 256 plus that.
    OTHER_BANK = 1 << 9, // VOPD's second result, which is odd if the first is even.
    VARIES =
        1
        << 10, // It has HALF, INDEXED, AGPR, BY_DMASK, OTHER_BANK, `agpr_at`, a switch or no width.
};

// A bit that changes an operand's width when it is set, such as a buffer's "offen".
typedef struct {
    uint8_t at; // Or SWITCH_HAS_BASE.
    int8_t change;
} Switch;

// Stands for "the scalar base of a flat instruction is not off", which is no single bit.
enum { SWITCH_HAS_BASE = 255 };

// An operand of up to four registers in the first two words, as skimming reads it.
typedef struct {
    uint32_t bytes[2]; // By wave size: 0xff for each register.
    uint8_t rotation;
    uint32_t first_code;
} PlainOperand;

#define BYTES(width) (UINT32_MAX >> 8 * (4 - (width)))
#define PLAIN(at, first_code, width32, width64)                                                    \
    .plain = {{BYTES(width32), BYTES(width64)}, (at) & 63, first_code}

typedef struct {
    Field field;
    uint8_t slot;     // As in Registers.
    uint8_t width[2]; // In registers, for wave32 and wave64, with every switch off.
    uint16_t flags;
    uint8_t agpr_at; // If not 0, the bit that turns a VGPR into an AGPR.
    Switch switches[2];
    PlainOperand plain;
} Operand;

// The first of decoder_operands, with which every row is filled up. It reads as the constant 0.
#define NO_OPERAND {PLAIN(0, 128, 1, 1)}
enum { PLAIN_OPERANDS = 3 };

typedef struct {
    uint8_t role; // Role
    uint8_t words;
    uint8_t literal_words; // Of a literal that no source field announces, as in v_fmaak_f32.
    uint8_t operand_count;
    // It has its format's length and at most PLAIN_OPERANDS, each with `plain`. It is no half of a
    // dual instruction, and can announce DPP or SDWA only in one of its operands.
    bool is_plain;
    uint16_t operands[MAX_OPERANDS]; // In decoder_operands.
} Row;

typedef struct {
    const uint16_t *rows; // In decoder_rows, by opcode; 0 for an opcode that does not exist.
    uint16_t row_count;
    uint8_t words;   // Of all its rows, but for images with scattered addresses.
    Field opcode[3]; // Its parts.
    Field immediate;
    uint32_t sign; // The immediate's highest bit, if it is signed.
    // The source that may announce DPP or SDWA, which add a word that holds the real source.
    Field first_source;
    uint8_t base_at, no_base; // A flat instruction's scalar base, and its value for "off".
    uint8_t dmask_at;
    bool is_dual; // The next format describes the other half of the same instruction.
} Format;

// The codes between the SGPRs and the VGPRs are special registers, such as vcc, and constants.
#define FILES(sgprs)                                                                               \
    {[0 ...(sgprs) - 1] = FILE_SGPR, [(sgprs)... 255] = FILE_NONE, [256 ... 511] = FILE_VGPR}

struct DecoderTable {
    const Format *formats;
    uint8_t file_by_code[512]; // RegisterFile, by the value of a source field.
    bool has_literal_64;
    uint8_t format_by_top[512];
};

extern const Operand decoder_operands[];
extern const Row decoder_rows[];
extern const DecoderTable decoder_gfx9, decoder_gfx90a, decoder_gfx94, decoder_gfx10, decoder_gfx11,
    decoder_gfx117, decoder_gfx12, decoder_gfx125, decoder_gfx13;
