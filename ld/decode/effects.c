// Follows values through one instruction.
//
// Only moves, additions of constants, the load of a pointer and spills are understood. Any other
// instruction makes what it writes unknown, and lets what it reads escape: a function's address is
// then taken, and a stack address may be used with any offset.
#include "decode/scanner.h"

enum { CODE_ZERO = 128, CODE_MINUS_ONE = 193, CODE_MINUS_16 = 208, MAX_SLOT = 1 << 24 };

size_t scan_relocation_from(const FunctionCode *function, size_t low, size_t high,
                            uint64_t offset) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (function->relocations[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t find_relocation(const Scan *scan, uint32_t at) {
    const FunctionCode *function = scan->function;
    size_t end = scan->end_of_relocations;
    size_t i = scan_relocation_from(function, scan->first_relocation, end, function->entry + at);
    return i < end && function->relocations[i] == function->entry + at ? (uint32_t)i
                                                                       : NO_RELOCATION;
}

uint32_t scan_follow_relocation(Scanner *scanner, uint32_t at) {
    uint32_t relocation = find_relocation(&scanner->scan, at);
    if (relocation != NO_RELOCATION)
        VEC_PUSH(scanner->task, scanner->followed, relocation);
    return relocation;
}

bool scan_constant(const Scanner *scanner, const Instruction *instruction, const Registers *operand,
                   int32_t *constant) {
    const Scan *scan = &scanner->scan;
    int code = operand->first;
    if (operand->file != FILE_NONE) {
        *constant = scan->constant.value;
        return operand->file == FILE_SGPR && operand->count == 1 && scan->at &&
               scan->constant.at == scan->at && scan->constant.sgpr == operand->first;
    }
    if (code >= CODE_LITERAL_64 && instruction->literal_at < instruction->size) {
        uint32_t at = scan->at + instruction->literal_at;
        *constant = (int32_t)load32(scan->function->code.data + scan->function->entry + at);
        return find_relocation(scan, at) == NO_RELOCATION;
    }
    *constant = code < CODE_MINUS_ONE ? code - CODE_ZERO : CODE_MINUS_ONE - 1 - code;
    return code >= CODE_ZERO && code <= CODE_MINUS_16;
}

static uint32_t holder_of(const Scanner *scanner, const Registers *operand) {
    if (operand->file != FILE_VGPR)
        return (operand->file == FILE_SGPR ? HOLDER_SGPR : HOLDER_AGPR) + (uint32_t)operand->first;
    return HOLDER_VGPR + operand->first +
           256u * (scanner->state.high_bits >> 2 * operand->slot & 3);
}

static void watch_holder(Scanner *scanner, uint32_t holder, bool has_fact) {
    if (holder >= HOLDER_SLOT)
        return;
    uint32_t code = holder < HOLDER_AGPR ? holder : CODE_FIRST_VGPR + holder % 256;
    // Several vector registers share an entry, so theirs stay until the next block. A kernel's
    // stack pointer matters before it has a value.
    if (has_fact || (holder < HOLDER_AGPR && holder != STACK_POINTER))
        scanner->scan.skim.watched[code] = has_fact;
}

void scan_watch(Scanner *scanner) {
    skim_watch_nothing(&scanner->scan.skim);
    watch_holder(scanner, STACK_POINTER, true);
    for (uint32_t i = 0; i < scanner->state.count; i++)
        watch_holder(scanner, scanner->state.facts[i].place >> LANE_BITS, true);
}

static void escape(Scanner *scanner, Value value) {
    ValueVec *escaped = &scanner->escaped;
    if (value.kind != VALUE_UNKNOWN && value.kind != VALUE_RETURN &&
        !(escaped->count && value_equal(escaped->items[escaped->count - 1], value)))
        VEC_PUSH(scanner->task, *escaped, value);
}

static void set_place(Scanner *scanner, uint32_t place, Value value) {
    watch_holder(scanner, place >> LANE_BITS, value.kind != VALUE_UNKNOWN);
    if (!state_set(&scanner->state, place, value))
        escape(scanner, value);
}

Value scan_value_of(const Scanner *scanner, const Registers *operand) {
    return operand->file == FILE_SGPR ? state_get(&scanner->state, place_of(operand->first, 0))
                                      : (Value){0};
}

static void set_sgpr(Scanner *scanner, uint32_t number, Value value) {
    StackUse *stack = &scanner->scan.stack;
    if (number == STACK_POINTER && value.kind == VALUE_STACK) {
        stack->is_pointer_set = true;
        if (value.offset > stack->highest_pointer)
            stack->highest_pointer = value.offset;
    } else if (number == STACK_POINTER) {
        stack->is_pointer_lost |= stack->is_pointer_set;
    } else if (value.kind == VALUE_STACK && number != FRAME_POINTER) {
        // Only such a copy gets a constant added by way of an SGPR, so moves matter from now on.
        scanner->scan.skim.stopping_roles |= 1u << ROLE_MOVE | 1u << ROLE_MOVE_IMMEDIATE;
    }
    set_place(scanner, place_of(number, 0), value);
}

void scan_write(Scanner *scanner, const Registers *operand, Value value) {
    if (operand->file == FILE_SGPR) {
        for (uint32_t i = 0; i < operand->count; i++)
            set_sgpr(scanner, operand->first + i, i ? (Value){0} : value);
        return;
    }
    escape(scanner, value);
    if (operand->file != FILE_NONE)
        state_forget(&scanner->state, holder_of(scanner, operand), operand->count);
}

static void read_operand(Scanner *scanner, const Registers *operand) {
    if (operand->file == FILE_NONE)
        return;
    const State *state = &scanner->state;
    uint32_t first = holder_of(scanner, operand), end = place_of(first + operand->count, 0);
    for (uint32_t i = state_find(state, place_of(first, 0));
         i < state->count && state->facts[i].place < end; i++)
        escape(scanner, state->facts[i].value);
}

// Leaves out operands with any of `except`.
static void apply_unknown(Scanner *scanner, const Instruction *instruction, unsigned except) {
    const Registers *operands = instruction->operands;
    for (size_t i = 0; i < instruction->operand_count; i++)
        if ((operands[i].flags & (OPERAND_READS | except)) == OPERAND_READS)
            read_operand(scanner, &operands[i]);
    for (size_t i = 0; i < instruction->operand_count; i++)
        if (operands[i].flags & OPERAND_WRITES)
            scan_write(scanner, &operands[i], (Value){0});
}

// Copies the facts of all lanes.
static void copy_holder(Scanner *scanner, uint32_t to, uint32_t from) {
    State *state = &scanner->state;
    if (to == from)
        return;
    state_forget(state, to, 1);
    for (uint32_t place = place_of(from, 0);; place++) {
        uint32_t i = state_find(state, place);
        if (i == state->count || (place = state->facts[i].place) >> LANE_BITS != from)
            return;
        set_place(scanner, place_of(to, place), state->facts[i].value);
    }
}

static Value add_constant(Value value, uint32_t constant) {
    value.offset = (int32_t)((uint32_t)value.offset + constant);
    return value;
}

// A constant in a kernel's s32 is where its callees' stack begins.
static void move_constant(Scanner *scanner, const Instruction *instruction, int32_t constant) {
    Scan *scan = &scanner->scan;
    const Registers *to = &instruction->operands[0];
    bool sets_stack = scan->function->is_kernel && to->first == STACK_POINTER;
    scan_write(scanner, to, sets_stack ? (Value){VALUE_STACK, .offset = constant} : (Value){0});
    scan->constant.at = scan->at + instruction->size;
    scan->constant.sgpr = to->first;
    scan->constant.value = constant;
}

static void apply_move(Scanner *scanner, const Instruction *instruction) {
    const Registers *to = &instruction->operands[0], *from = &instruction->operands[1];
    int32_t constant;
    if (to->file != FILE_SGPR || from->file != FILE_SGPR) {
        if (scan_constant(scanner, instruction, from, &constant))
            move_constant(scanner, instruction, constant);
        else
            apply_unknown(scanner, instruction, 0);
        return;
    }
    for (uint32_t i = 0; i < to->count; i++)
        set_sgpr(scanner, to->first + i, state_get(&scanner->state, place_of(from->first + i, 0)));
}

// Returns false unless it adds a constant to a known value.
static bool apply_add(Scanner *scanner, const Instruction *instruction) {
    const Registers *to = &instruction->operands[0], *from = to, *other = NULL;
    if (instruction->role != ROLE_ADD_IMMEDIATE) {
        bool is_swapped = instruction->role == ROLE_ADD && to[1].file == FILE_NONE;
        from = to + 1 + is_swapped;
        other = to + 2 - is_swapped;
    }
    Value value = scan_value_of(scanner, from);
    if (value.kind != VALUE_STACK && (value.kind != VALUE_ADDRESS || value.is_loaded))
        return false;
    int32_t constant = instruction->immediate;
    if (!other || scan_constant(scanner, instruction, other, &constant)) {
        value = add_constant(value, instruction->role == ROLE_SUBTRACT ? -(uint32_t)constant
                                                                       : (uint32_t)constant);
    } else if (instruction->role == ROLE_ADD && value.kind == VALUE_ADDRESS &&
               value.index == NO_RELOCATION && other->file == FILE_NONE &&
               instruction->literal_at < instruction->size) {
        // The relocation will store its target less its own place.
        uint32_t at = scanner->scan.at + instruction->literal_at;
        value = add_constant(value, -at);
        value.index = scan_follow_relocation(scanner, at);
    } else {
        return false;
    }
    if (value.kind == VALUE_ADDRESS)
        VEC_PUSH(scanner->task, scanner->made, value);
    scan_write(scanner, to, value);
    return true;
}

static bool apply_load_pointer(Scanner *scanner, const Instruction *instruction) {
    Value value = scan_value_of(scanner, &instruction->operands[1]);
    bool is_followed =
        value.kind == VALUE_ADDRESS || (value.kind == VALUE_JOIN && instruction->immediate == 0);
    for (size_t i = 2; i < instruction->operand_count; i++)
        is_followed &= instruction->operands[i].file == FILE_NONE;
    if (!is_followed || value.is_loaded)
        return false;
    value = add_constant(value, (uint32_t)instruction->immediate);
    value.is_loaded = true;
    scan_write(scanner, &instruction->operands[0], value);
    return true;
}

static bool apply_lane(Scanner *scanner, const Instruction *instruction) {
    const Registers *to = &instruction->operands[0], *from = &instruction->operands[1];
    int32_t lane;
    if (!scan_constant(scanner, instruction, &instruction->operands[2], &lane))
        return false;
    if (instruction->role == ROLE_WRITE_LANE)
        set_place(scanner, place_of(holder_of(scanner, to), (unsigned)lane),
                  scan_value_of(scanner, from));
    else if (from->file == FILE_VGPR)
        scan_write(scanner, to,
                   state_get(&scanner->state, place_of(holder_of(scanner, from), (unsigned)lane)));
    else
        return false;
    return true;
}

// An access at a constant distance from the stack pointer: a spill or a stack argument.
static bool apply_stack_access(Scanner *scanner, const Instruction *instruction) {
    Scan *scan = &scanner->scan;
    const Registers *data = NULL, *base = NULL;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const Registers *operand = &instruction->operands[i];
        if (operand->flags & OPERAND_BASE)
            base = operand;
        else if (operand->flags & OPERAND_ADDRESS && operand->file != FILE_NONE)
            return false;
        else if (operand->file == FILE_VGPR || operand->file == FILE_AGPR)
            data = operand;
    }
    Value pointer = base ? scan_value_of(scanner, base) : (Value){0};
    // A kernel's own frame has absolute addresses. Only spills matter there, and they have no base.
    bool is_absolute = scan->function->is_kernel && base && base->file == FILE_NONE;
    if (!data || (pointer.kind != VALUE_STACK && !is_absolute))
        return false;
    scan->stack.has_buffer_access |= instruction->role == ROLE_BUFFER && !is_absolute;
    int unit = instruction->role == ROLE_BUFFER ? scan->function->wave_size : 1;
    int64_t offset = (int64_t)(pointer.offset / unit) + instruction->immediate;
    int64_t end = offset + 4 * (int64_t)data->count;
    if (!is_absolute && end > scan->stack.highest_access)
        scan->stack.highest_access = end;
    if (data->count != 1 || offset < 0 || offset >= MAX_SLOT)
        apply_unknown(scanner, instruction, OPERAND_BASE);
    else if (data->flags & OPERAND_WRITES)
        copy_holder(scanner, holder_of(scanner, data), HOLDER_SLOT + (uint32_t)offset);
    else
        copy_holder(scanner, HOLDER_SLOT + (uint32_t)offset, holder_of(scanner, data));
    return true;
}

// Returns false if it is not one that is understood.
static bool apply_known(Scanner *scanner, const Instruction *instruction) {
    const Registers *to = &instruction->operands[0], *from = &instruction->operands[1];
    uint32_t at = scanner->scan.at;
    switch (instruction->role) {
    case ROLE_GET_PC:
        scan_write(scanner, to,
                   (Value){VALUE_ADDRESS, false, NO_RELOCATION, (int32_t)(at + instruction->size)});
        return true;
    case ROLE_MOVE:
        apply_move(scanner, instruction);
        return true;
    case ROLE_MOVE_IMMEDIATE:
        move_constant(scanner, instruction, instruction->immediate);
        return true;
    case ROLE_ADD:
    case ROLE_ADD_IMMEDIATE:
    case ROLE_SUBTRACT:
        return apply_add(scanner, instruction);
    case ROLE_ADD_CARRY: // The high half of an address takes nothing by itself.
        if (instruction->literal_at < instruction->size)
            scan_follow_relocation(scanner, at + instruction->literal_at);
        return false;
    case ROLE_LOAD_POINTER:
        return apply_load_pointer(scanner, instruction);
    case ROLE_READ_LANE:
    case ROLE_WRITE_LANE:
        return apply_lane(scanner, instruction);
    case ROLE_VECTOR_MOVE:
        if (from->file != FILE_VGPR && from->file != FILE_AGPR)
            return false;
        copy_holder(scanner, holder_of(scanner, to), holder_of(scanner, from));
        return true;
    case ROLE_BUFFER:
    case ROLE_SCRATCH:
        return apply_stack_access(scanner, instruction);
    default:
        return false;
    }
}

void scan_apply(Scanner *scanner, const Instruction *instruction) {
    scanner->scan.steps_left -= scanner->state.count / 16;
    if (!apply_known(scanner, instruction))
        apply_unknown(scanner, instruction, 0);
}
