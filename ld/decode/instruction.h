// Decodes one instruction of gfx9 to gfx13: its length, the registers that it names, and whether it
// is one of the few that calls and stack frames are made of. There are no mnemonics.
#pragma once

#include "target/processors.h"

typedef enum {
    ROLE_OTHER,
    // These can only matter to a reader who follows values.
    ROLE_READ_LANE,
    ROLE_WRITE_LANE,
    ROLE_VECTOR_MOVE,
    ROLE_LOAD_POINTER, // s_load_b64
    ROLE_BUFFER,       // buffer_load_* and buffer_store_*
    ROLE_SCRATCH,
    ROLE_MOVE,
    ROLE_MOVE_IMMEDIATE, // s_movk_i32
    ROLE_ADD,
    ROLE_ADD_IMMEDIATE, // s_addk_i32
    ROLE_ADD_CARRY,
    ROLE_SUBTRACT,
    ROLE_GET_PC,
    // These show a mode or set one.
    ROLE_SAVE_EXEC,
    ROLE_OR,
    ROLE_INDEX_ON, // s_set_gpr_idx_on and _mode
    ROLE_INDEX_OFF,
    ROLE_VGPR_MODE, // s_set_vgpr_msb
    ROLE_TRAP,      // Like a call, it may never come back.
    // These can go elsewhere than to the next instruction.
    ROLE_BRANCH, // Conditional.
    ROLE_JUMP,
    ROLE_CALL, // s_call_b64
    ROLE_ADD_PC,
    ROLE_SET_PC,
    ROLE_SWAP_PC,
    ROLE_COMPUTED_JUMP, // Any other that takes its target from registers.
    ROLE_END,
} Role;

typedef enum { FILE_VGPR, FILE_AGPR, FILE_SGPR, FILE_NONE } RegisterFile;

enum {
    OPERAND_READS = 1 << 0,
    OPERAND_WRITES = 1 << 1,
    OPERAND_BASE = 1 << 2,    // The scalar part of a vector memory address.
    OPERAND_ADDRESS = 1 << 3, // The vector part of one, or the address of a scalar load.
    OPERAND_INDEXED = 1 << 4, // m0 is added to the register's number.
};

// An operand. With FILE_NONE it is a constant or a special register, and `first` is its code.
typedef struct {
    uint8_t file; // RegisterFile
    uint8_t first, count;
    uint8_t flags;
    uint8_t slot; // Sources are 0 to 2 and the result is 3, as in s_set_vgpr_msb.
} Registers;

enum {
    MAX_OPERANDS = 16,
    CODE_EXEC = 126,
    CODE_LITERAL_64 = 254,
    CODE_LITERAL = 255,
    CODE_FIRST_VGPR = 256,
};

typedef struct {
    uint8_t role;       // Role
    uint8_t size;       // In bytes.
    uint8_t literal_at; // Where a literal begins; `size` if there is none.
    bool is_dual;       // VOPD, which exists only in wave32.
    int32_t immediate;  // The 16 bits of SOPK and SOPP, or the offset of a memory instruction.
    uint8_t operand_count;
    // A result comes first, then the sources in order. A width that the instruction alone does not
    // fix, as of an image's address or of a matrix in a chosen format, is the largest possible.
    Registers operands[MAX_OPERANDS];
} Instruction;

typedef struct DecoderTable DecoderTable;

// Null before gfx9.
const DecoderTable *decoder_table_of(const Processor *processor);

// Decodes the instruction at the start of `code`. Returns false if its opcode is unknown. It reads
// only `code`, but the size that it gives may be larger than that.
bool instruction_decode(const DecoderTable *table, unsigned wave_size, Str code, Instruction *out);

// Most instructions matter to a reader only for the highest register that they name. Skimming finds
// that about twice as fast as decoding does.
typedef struct {
    uint32_t stopping_roles; // A bit for each.
    // Both are indexed by code, in which a VGPR and the AGPR of the same number are one. They have
    // room for the widest operand at the end.
    uint8_t watched[512 + 32]; // 1 for each register that stops it.
    uint8_t seen[512 + 8];     // 1 just after the last register of some operand.
    // By file, one more than the highest register so far. skim_finish adds those in `seen`.
    uint32_t named[FILE_NONE + 1];
} Skim;

// Comes before the first use. The entries between the SGPRs and the VGPRs are the decoder's own.
void skim_watch_nothing(Skim *skim);
void skim_finish(const DecoderTable *table, Skim *skim);

// Goes over instructions that start before `limit`, and returns the offset of the first that it
// leaves to instruction_decode. That may be any instruction, and its registers may be counted.
size_t instructions_skim(const DecoderTable *table, unsigned wave_size, Str code, size_t limit,
                         Skim *skim);
