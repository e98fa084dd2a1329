// What the scan of a function knows of the registers at one point of the code.
//
// It follows three kinds of value: addresses made from the program counter, the stack pointer at
// entry plus a constant, and the return address. Only the low half of a 64-bit address is followed.
// A value lives in an SGPR, or in one lane of a VGPR, where compilers spill SGPRs, or in one lane
// of the stack slot to which that VGPR is spilled in turn.
//
// Where two paths meet with different values in one place, the place gets a join, like a phi in SSA
// form. Later values are added to the join and do not change the place again, so the scan settles
// quickly, and a call through a join still has an exact set of targets.
#pragma once

#include "base/vec.h"

typedef enum { VALUE_UNKNOWN, VALUE_ADDRESS, VALUE_STACK, VALUE_RETURN, VALUE_JOIN } ValueKind;

typedef struct {
    uint8_t kind;   // ValueKind
    bool is_loaded; // For an address, or a join of them: the pointer that is stored there.
    uint32_t index; // Of an address's relocation, or of a join.
    int32_t offset; // From the function's entry, from a relocation's target, or from the stack.
} Value;

typedef VEC(Value) ValueVec;

// A holder is a register or a stack slot.
enum { HOLDER_SGPR = 0, HOLDER_AGPR = 256, HOLDER_VGPR = 512, HOLDER_SLOT = 2048, LANE_BITS = 6 };
enum { STACK_POINTER = 32, FRAME_POINTER = 33, MAX_FACTS = 160 };

typedef struct {
    uint32_t place; // The holder, and below it the lane.
    Value value;
} Fact;

// A place without a fact has an unknown value.
typedef struct {
    Fact *facts; // By place.
    uint32_t count;
    uint8_t high_bits; // Bits 9:8 of VGPR numbers, two for each operand slot.
    uint8_t indexed;   // A bit for each slot to which m0 is added.
} State;

// A value that reaches a join.
typedef struct {
    Value value;
    uint32_t next; // 1 + the index of the join's next source, or 0.
} JoinSource;

typedef struct {
    uint32_t owner, place; // The block at whose start it stands.
    uint32_t first_source; // As JoinSource.next.
    uint32_t visits[2];    // The latest expansion that met it, plain and loaded.
} Join;

typedef struct {
    VEC(Join) joins;
    VEC(JoinSource) sources;
    ValueVec waiting, expanded;
    uint32_t expansions;
} Joins;

static inline uint32_t place_of(uint32_t holder, unsigned lane) {
    return holder << LANE_BITS | (lane & ((1u << LANE_BITS) - 1));
}

static inline bool value_equal(Value a, Value b) {
    return a.kind == b.kind && a.is_loaded == b.is_loaded && a.index == b.index &&
           a.offset == b.offset;
}

// The index of the first fact at or after `place`.
static inline uint32_t state_find(const State *state, uint32_t place) {
    uint32_t i = 0;
    while (i < state->count && state->facts[i].place < place)
        i++;
    return i;
}

static inline Value state_get(const State *state, uint32_t place) {
    uint32_t i = state_find(state, place);
    return i < state->count && state->facts[i].place == place ? state->facts[i].value : (Value){0};
}

// These need room for MAX_FACTS. The first returns false if that is too few.
bool state_set(State *state, uint32_t place, Value value);
void state_forget(State *state, uint32_t first_holder, uint32_t holder_count);

// Writes to `merged` what holds at the start of block `owner` when `incoming` reaches it too, and
// returns whether that differs from `before`. Values for which it has no room are added to `lost`.
bool state_merge(Task *task, Joins *joins, uint32_t owner, const State *before,
                 const State *incoming, State *merged, ValueVec *lost);

// Leaves in Joins.expanded all that the values can be, none of them a join. Returns the steps
// taken.
size_t joins_expand(Task *task, Joins *joins, const Value *values, size_t count);
