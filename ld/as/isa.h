// Instructions as data: what was written, the two tables, and the fields of an encoding.
//
// arguments.c parses a line into a Line. match.c takes an instruction row, and for each argument
// the operand row that it names, which checks the argument and puts it into Fields. encode.c packs
// the fields for the format and the generation.
#pragma once

#include "as/state.h"

enum { MAX_OPERANDS = 5, VGPR_CODE = 256, VCC_CODE = 106, LITERAL_CODE = 255 };

// A column of opcodes.
typedef enum { ISA_GFX9, ISA_GFX10, ISA_GFX11, ISA_GFX12, ISA_COUNT } Isa;

// Kinds of register, as bits of a set.
enum {
    REG_SGPR = 1 << 0, // With vcc, the trap temporaries and flat_scratch.
    REG_EXEC = 1 << 1,
    REG_M0 = 1 << 2,
    REG_NULL = 1 << 3,
    REG_STATE = 1 << 4, // Read-only: scc and the apertures.
    REG_VGPR = 1 << 5,
    REG_OFF = 1 << 6, // The word "off".
    REG_MASKS = REG_SGPR | REG_EXEC | REG_NULL,
    REG_WRITABLE = REG_MASKS | REG_M0,
    REG_SCALAR = REG_WRITABLE | REG_STATE,
    REG_ANY = REG_SCALAR | REG_VGPR,
};

typedef enum { HALF_NONE, HALF_LOW, HALF_HIGH } Half;

typedef struct {
    enum { ARG_REGISTER, ARG_INTEGER, ARG_FLOAT, ARG_DEFERRED } kind;
    Place place;
    unsigned bank;  // One REG_ bit.
    unsigned code;  // As in a source field.
    unsigned count; // Of 32-bit registers; 0 fits any width.
    Half half;
    bool negated, absolute;
    uint64_t integer;
    double real;
    Operand operand;
} Argument;

typedef enum {
    MODIFIER_OFFSET,
    MODIFIER_GLC,
    MODIFIER_SLC,
    MODIFIER_DLC,
    MODIFIER_CLAMP,
    MODIFIER_SCALE, // mul:2, mul:4, div:2
    MODIFIER_OP_SEL,
    MODIFIER_COUNT,
} ModifierKind;

typedef struct {
    bool given;
    Token name;
    int64_t value;
} Modifier;

typedef struct {
    Argument arguments[MAX_OPERANDS];
    unsigned count;
    Modifier modifiers[MODIFIER_COUNT];
} Line;

// clang-format off
typedef enum {
    SOP1, SOP2, SOPK, SOPC, SOPP, SMEM, VOP1, VOP2, VOPC, VOP3, FLAT, GLOBAL, DS,
} Format;

// Rows of the operand table. 0 ends an instruction's list.
typedef enum {
    SDST = 1, SDST64, SSRC, SSRC64, SREG64, BARRIER, IMM16, LABEL, COUNTERS,
    SDATA, SDATA64, SDATA128, SDATA256, SBASE, SOFFSET,
    VDST, VDST64, VDST128, HDST, LANE_DST, RESULT, CARRY, MASK,
    VGPR, VSRC, VSRC64, FSRC, DSRC, HSRC, ISRC, LITERAL,
    VADDR, VADDR64, SADDR, LDS_ADDR, VDATA, VDATA64, VDATA128,
} OperandKind;
// clang-format on

enum {
    SHORT_ONLY = 1 << 0, // It has no VOP3 form.
    CLAMPS = 1 << 1,
    SCALES = 1 << 2,     // It takes mul: and div:, and clamp too.
    SELECTS = 1 << 3,    // It takes op_sel even without true16.
    ONE_SCALAR = 1 << 4, // It reads one scalar value where others may read two.
    FROM_GFX94 = 1 << 5, // Earlier gfx9 processors lack it.
};

enum { NO = -1 };

typedef struct {
    const char *name;
    Format format;
    int16_t opcodes[ISA_COUNT]; // NO where the generation lacks it.
    uint8_t operands[MAX_OPERANDS];
    unsigned flags;
} Instruction;

// One attempt to encode a line.
typedef struct {
    Assembler *as;
    Isa isa;
    const Instruction *instruction;
    const Line *line;
    Format format; // VOP3 for the long form of a vector instruction.

    unsigned dst, carry, sources[3], source_count;
    unsigned negated, absolute; // A bit for each source.
    unsigned high, suffixed;    // Likewise, and DST_BIT: which halves, and which a suffix chose.
    unsigned address, data, base;
    bool has_base, has_offset_register;
    int64_t immediate;
    bool has_literal;
    uint32_t literal;
    const Argument *deferred; // The literal or the branch target, if it is not yet known.
    bool rounded;             // The literal lost the low half of a double.
    const Argument *scalars[MAX_OPERANDS];
    unsigned scalar_count;

    const char *fault; // The first reason why the line does not fit.
    Place fault_place;
} Fields;

enum { DST_BIT = 1 << 3 };

typedef enum { TAKES_NONE, TAKES_FIELD, TAKES_INLINE, TAKES_LITERAL } Immediates;
typedef enum { B32, B64, B128, B256, F32, F64, F16, I16, LANES, ADDRESS } ValueType;

typedef struct OperandRow OperandRow;
struct OperandRow {
    const char *wanted; // For messages.
    unsigned registers;
    Immediates immediates;
    ValueType type;
    void (*encode)(Fields *fields, const OperandRow *row, const Argument *argument);
};

// instructions.c. Null if the generation has no such instruction; *known says if another has.
const Instruction *find_instruction(const Assembler *as, Str name, Isa isa, bool *known);

// registers.c. False, with nothing consumed, if the token starts no register.
bool parse_register(Assembler *as, Isa isa, Argument *argument);
unsigned null_code(Isa isa);

// arguments.c
void parse_line(Assembler *as, Isa isa, const Instruction *instruction, Line *line);

// operands.c
void put_operand(Fields *fields, OperandKind kind, const Argument *argument);
void refuse(Fields *fields, Place place, const char *format, ...) PRINTF_LIKE(3);

// constants.c. The code for a source field; it may claim the literal.
unsigned put_constant(Fields *fields, const OperandRow *row, const Argument *argument);
void put_literal(Fields *fields, const OperandRow *row, const Argument *argument);

// encode.c. Returns the number of words, without the literal.
unsigned encode(Fields *fields, uint32_t words[3]);
