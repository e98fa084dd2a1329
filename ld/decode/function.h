// Finds what one function needs, and whom it calls, from its machine code alone.
//
// The scan knows nothing of ELF or of a link, so it serves relocatable objects and finished code
// objects alike. It follows branches from the entry, and so never takes data for code.
#pragma once

#include "base/vec.h"
#include "target/processors.h"

enum {
    LINK_REGISTER = 30,    // LLVM's convention keeps the return address in s[30:31].
    INDEXED_REGISTERS = 32 // The compiler's widest vector, which bounds a run-time register index.
};

#define NO_RELOCATION UINT32_MAX

typedef struct {
    const Processor *processor; // One for which decoder_knows is true.
    // The whole section or segment. Every offset in this file counts from its start.
    Str code;
    // The function's bytes. A jump to any place outside them is a tail call.
    uint64_t entry, end;
    // Whether a symbol's size gave `end`, so that the code stops there. Otherwise `end` may be any
    // later place, such as code.size, and running past it is a tail call too.
    bool is_sized;
    bool is_kernel;    // It sets the stack pointer itself, and returns to nobody.
    uint8_t wave_size; // Of the kernel that reaches it: 32 or 64.
    uint8_t link;      // The first SGPR of its return address, as its caller's Call gives it.
    // That kernel sets up flat scratch and no buffer, so its stack pointer counts one lane's bytes.
    bool has_flat_stack;
    // The r_offset of each relocation of `code`, ascending. A finished code object has none.
    const uint64_t *relocations;
    size_t relocation_count;
} FunctionCode;

// An address that the code computes.
typedef struct {
    // With NO_RELOCATION, the address is `offset` from the start of the code, and may lie outside
    // it. Otherwise this indexes FunctionCode.relocations, and the address is that relocation's
    // symbol (its GOT slot, for a GOT type) plus its addend plus `offset`.
    uint32_t relocation;
    // The value is not that address but the pointer stored there. Unless the address is a GOT slot,
    // a call through it is indirect.
    bool is_loaded;
    int64_t offset;
} CodeAddress;

typedef struct {
    CodeAddress target; // Unless it is indirect.
    bool is_indirect;
    bool is_tail;
    uint8_t link;   // The first SGPR of the callee's return address.
    uint32_t stack; // Bytes of a lane, from the caller's stack pointer at entry to the callee's.
    uint64_t at;    // Of the instruction.
} Call;

typedef enum {
    FRAME_KNOWN,
    // It uses an address above its stack pointer in a way that has no bound, as a leaf does that
    // indexes a local array. `frame` is only a lower bound, but .stack_sizes would tell.
    FRAME_ESCAPES,
    FRAME_DYNAMIC, // The stack pointer moves by an amount that is known only at run time.
    FRAME_UNSET,   // A kernel makes a call without having set the stack pointer.
} FrameKind;

// Why part of the function could not be read. The other results then cover the rest.
typedef enum {
    SCAN_COMPLETE,
    SCAN_UNKNOWN_OPCODE,
    SCAN_LEAVES_CODE,   // An instruction is cut off, or control runs past the end of the code.
    SCAN_COMPUTED_JUMP, // It jumps within itself, to a place that is known only at run time.
    SCAN_TOO_COMPLEX,   // Following its values would take time out of proportion to its size.
} ScanFault;

typedef struct {
    uint16_t vgprs, agprs, sgprs; // One more than the highest that it names. vcc is not counted.
} RegisterCounts;

typedef struct {
    RegisterCounts named;
    // The same, with INDEXED_REGISTERS after each register to which it adds a run-time index. This
    // is a guess from above, and equals `named` in nearly all code.
    RegisterCounts indexed;

    // Bytes of a lane that it uses above its stack pointer at entry, outgoing arguments included.
    // Its whole need is the largest of this and of each Call.stack plus that callee's need. A
    // kernel's stack starts at 0. One that makes no call sets no stack pointer, so shows no frame.
    uint32_t frame;
    FrameKind frame_kind;
    bool raises_pointer; // It moves the stack pointer up, so `frame` holds its arguments too.

    uint8_t wave_size; // 32 or 64 if an instruction shows which it was compiled for, or else 0.

    // In order of address. An instruction that can reach several targets is listed for each.
    VEC(Call) calls;
    // The addresses, of code or of data, that it uses for anything but a direct call. One of a GOT
    // slot takes the slot's symbol, whether or not it is loaded.
    VEC(CodeAddress) taken;

    ScanFault fault; // The first.
    uint64_t fault_at;
    uint64_t size; // From the entry to the end of the last instruction that it reaches.
} FunctionNeeds;

// Whether there are tables for it: gfx9 and later.
bool decoder_knows(const Processor *processor);

// Working memory, which one thread may use for any number of scans.
typedef struct Scanner Scanner;
Scanner *scanner_new(Task *task);

// Any bytes are safe, and nothing is reported. The lists are in the task's arena.
FunctionNeeds function_scan(Task *task, Scanner *scanner, const FunctionCode *function);

// As in "has an instruction that the linker does not know".
const char *scan_fault_text(ScanFault fault);
