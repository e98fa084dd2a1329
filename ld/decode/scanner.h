// What the files of the function scan share: walk.c follows the branches, effects.c follows values
// through single instructions, and function.c turns their findings into the result.
#pragma once

#include "decode/function.h"
#include "decode/instruction.h"
#include "decode/values.h"

// A place to which a branch leads. Every offset here counts from the function's entry.
typedef struct {
    uint32_t start;
    bool is_waiting;
    uint32_t first_fact; // In Scanner.saved_facts.
    State state;         // Its `facts` are set only while it is in use, since they may move.
} BasicBlock;

// A call, or a jump that may leave the function, as the walk met it.
typedef struct {
    uint32_t at;
    Value target, stack;
    uint8_t link;
    bool is_tail;
} CallSite;

// How far the function reaches into its stack. Where scratch memory is a buffer, the stack pointer
// counts bytes for the whole wave, and whether it is shows only at the end.
typedef struct {
    int64_t highest_pointer;
    int64_t highest_access; // In bytes of a lane.
    bool has_scratch_instruction, has_buffer_access;
    bool is_pointer_set, is_pointer_lost;
} StackUse;

// What is reset for each function.
typedef struct {
    const FunctionCode *function;
    const DecoderTable *table;
    uint32_t size;                               // Of the bytes in which it may lie.
    size_t first_relocation, end_of_relocations; // Those in these bytes.
    int64_t steps_left;
    uint32_t at; // Of the instruction at hand.
    Skim skim;   // It watches each register that has a fact.
    uint32_t indexed[FILE_NONE + 1];
    StackUse stack;
    // Unoptimised code puts a stack offset into an SGPR, and adds it with the next instruction.
    struct {
        uint32_t at, sgpr; // Of that next instruction, or 0.
        int32_t value;
    } constant;
    FunctionNeeds needs;
} Scan;

struct Scanner {
    Task *task;
    Scan scan;
    State state, merged;

    VEC(BasicBlock) blocks;
    VEC(Fact) saved_facts;
    VEC(uint64_t) block_starts; // A bit for each word of code.
    IndexVec block_at; // For a word whose bit is set, 1 + its block, or 0 until the walk arrives.
    IndexVec waiting;  // A heap of the starts of blocks, so that they are walked in order.
    Joins joins;

    VEC(CallSite) sites;
    ValueVec made;     // Each address that an addition gave.
    ValueVec escaped;  // Each value that was used in a way that is not followed.
    IndexVec followed; // Relocations that are accounted for by the above.
};

static inline void scan_fail(Scan *scan, ScanFault fault) {
    if (!scan->needs.fault) {
        scan->needs.fault = fault;
        scan->needs.fault_at = scan->function->entry + scan->at;
    }
}

// The index of the first relocation at or after an offset in the code, among those from `low` up to
// `high`.
size_t scan_relocation_from(const FunctionCode *function, size_t low, size_t high, uint64_t offset);
// The relocation at an offset from the entry, which then counts as followed; or NO_RELOCATION.
uint32_t scan_follow_relocation(Scanner *scanner, uint32_t at);

// The value of an operand that is an SGPR, or else an unknown one.
Value scan_value_of(const Scanner *scanner, const Registers *operand);
// Gives an SGPR a value, and makes the others of the operand unknown.
void scan_write(Scanner *scanner, const Registers *operand, Value value);
// Makes Skim.watched anew from Scanner.state.
void scan_watch(Scanner *scanner);
// The value of an operand that is a constant, if it is one. A relocated literal is not.
bool scan_constant(const Scanner *scanner, const Instruction *instruction, const Registers *operand,
                   int32_t *constant);
// Applies an instruction that goes on to the next one.
void scan_apply(Scanner *scanner, const Instruction *instruction);

// Walks all that the entry reaches.
void scan_walk(Scanner *scanner, bool follows_return_address);
