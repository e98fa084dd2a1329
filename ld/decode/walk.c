// Walks a function's instructions along its branches, and counts the registers that they name.
//
// The code is not cut into blocks first. The walk goes straight on until it meets a place to which
// some branch leads, and merges what it knows into that block's state. A block is walked again
// whenever its state changes. Blocks wait in order of address, so most code is decoded once.
#include "decode/scanner.h"

enum { INDEX_MODE_AT = 8 };

static void push_waiting(Scanner *scanner, uint32_t start) {
    VEC_PUSH(scanner->task, scanner->waiting, start);
    uint32_t *heap = scanner->waiting.items;
    size_t at = scanner->waiting.count - 1;
    for (; at && heap[(at - 1) / 2] > start; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = start;
}

static uint32_t pop_waiting(Scanner *scanner) {
    uint32_t *heap = scanner->waiting.items;
    size_t count = --scanner->waiting.count, at = 0;
    uint32_t first = heap[0], last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void save_state(Scanner *scanner, BasicBlock *block, const State *state) {
    if (state->count > block->state.count) {
        VEC_RESERVE(scanner->task, scanner->saved_facts, state->count);
        block->first_fact = (uint32_t)scanner->saved_facts.count;
        scanner->saved_facts.count += state->count;
    }
    block->state = *state;
    memcpy(scanner->saved_facts.items + block->first_fact, state->facts,
           state->count * sizeof(Fact));
    if (!block->is_waiting)
        push_waiting(scanner, block->start);
    block->is_waiting = true;
}

// Returns the word's entry in Scanner.block_at, which is 0 if it was not marked before.
static uint32_t *mark_block(Scanner *scanner, uint32_t word) {
    while (word / 64 >= scanner->block_starts.count) {
        VEC_PUSH(scanner->task, scanner->block_starts, 0);
        scanner->block_at.count = 64 * (scanner->block_starts.count - 1);
        VEC_RESERVE(scanner->task, scanner->block_at, 64);
    }
    uint64_t *bits = &scanner->block_starts.items[word / 64], bit = (uint64_t)1 << word % 64;
    if (!(*bits & bit))
        scanner->block_at.items[word] = 0;
    *bits |= bit;
    return &scanner->block_at.items[word];
}

// A loop whose head is not known until its branch is met has to be walked twice. So the target of
// each word that looks like a backward branch is marked ahead. A false mark only splits a block.
static void mark_loop_heads(Scanner *scanner) {
    // SOPP, going back by under 32 KiB. The s_waitcnt of gfx9 and gfx10 would pass for a longer
    // one.
    const uint32_t mask = 0xff80e000, backward = 0xbf80e000;
    const char *code = scanner->scan.function->code.data + scanner->scan.function->entry;
    for (uint32_t word = 0, count = scanner->scan.size / 4; word < count; word++) {
        uint32_t bits = load32(code + 4 * (size_t)word);
        if ((bits & mask) != backward)
            continue;
        uint32_t distance = ~bits & UINT16_MAX;
        if (distance <= word)
            mark_block(scanner, word - distance);
    }
}

// Control may go to `start`, which is inside the function, with the present state.
static void reach_block(Scanner *scanner, uint32_t start) {
    Task *task = scanner->task;
    scanner->scan.steps_left -= scanner->state.count;
    uint32_t *slot = mark_block(scanner, start / 4), id = *slot;
    if (!id) {
        VEC_PUSH(task, scanner->blocks, (BasicBlock){start});
        id = *slot = (uint32_t)scanner->blocks.count;
        save_state(scanner, &scanner->blocks.items[id - 1], &scanner->state);
        return;
    }
    BasicBlock *block = &scanner->blocks.items[id - 1];
    block->state.facts = scanner->saved_facts.items + block->first_fact;
    scanner->scan.steps_left -= block->state.count;
    if (!state_merge(task, &scanner->joins, id, &block->state, &scanner->state, &scanner->merged,
                     &scanner->escaped))
        return;
    if (state_get(&scanner->merged, place_of(STACK_POINTER, 0)).kind == VALUE_JOIN)
        scanner->scan.stack.is_pointer_lost = true;
    save_state(scanner, block, &scanner->merged);
}

static void add_site(Scanner *scanner, Value target, unsigned link, bool is_tail) {
    Value stack = state_get(&scanner->state, place_of(STACK_POINTER, 0));
    VEC_PUSH(scanner->task, scanner->sites,
             (CallSite){scanner->scan.at, target, stack, (uint8_t)link, is_tail});
}

static bool is_inside(const Scan *scan, Value target) {
    return target.kind == VALUE_ADDRESS && target.index == NO_RELOCATION && !target.is_loaded &&
           (uint32_t)target.offset < scan->size && target.offset % 4 == 0;
}

// A plain branch follows no calling convention, so the code there may use any register.
static void branch_to(Scanner *scanner, Value target) {
    Scan *scan = &scanner->scan;
    const FunctionCode *function = scan->function;
    if (is_inside(scan, target)) {
        reach_block(scanner, (uint32_t)target.offset);
    } else if (target.index == NO_RELOCATION &&
               function->entry + (uint64_t)(int64_t)target.offset >= function->code.size) {
        scan_fail(scan, SCAN_LEAVES_CODE);
    } else {
        add_site(scanner, target, function->link, true);
        scan->steps_left -= scanner->state.count;
        for (uint32_t i = 0; i < scanner->state.count; i++)
            if (scanner->state.facts[i].value.kind != VALUE_STACK)
                VEC_PUSH(scanner->task, scanner->escaped, scanner->state.facts[i].value);
    }
}

static Value address_at(uint32_t offset) {
    return (Value){VALUE_ADDRESS, false, NO_RELOCATION, (int32_t)offset};
}

// The target of an instruction that counts words from the next one.
static Value near_target(Scanner *scanner, const Instruction *instruction) {
    uint32_t at = scanner->scan.at, relocation = scan_follow_relocation(scanner, at);
    if (relocation != NO_RELOCATION)
        return (Value){VALUE_ADDRESS, false, relocation};
    return address_at(at + instruction->size + 4 * (uint32_t)instruction->immediate);
}

static void add_to_pc(Scanner *scanner, const Instruction *instruction) {
    uint32_t at = scanner->scan.at, relocation;
    int32_t distance;
    if (scan_constant(scanner, instruction, &instruction->operands[0], &distance))
        branch_to(scanner, address_at(at + instruction->size + (uint32_t)distance));
    else if (instruction->literal_at < instruction->size &&
             (relocation = scan_follow_relocation(scanner, at + instruction->literal_at)) !=
                 NO_RELOCATION)
        branch_to(scanner, (Value){VALUE_ADDRESS, false, relocation,
                                   instruction->size - instruction->literal_at});
    else
        scan_fail(&scanner->scan, SCAN_COMPUTED_JUMP);
}

// s_setpc_b64 is a return, a long branch or a tail call.
static void set_pc(Scanner *scanner, const Registers *from) {
    Scan *scan = &scanner->scan;
    unsigned link = scan->function->link;
    Value target = scan_value_of(scanner, from);
    if (is_inside(scan, target))
        reach_block(scanner, (uint32_t)target.offset);
    bool is_link = from->file == FILE_SGPR && from->first == link && !scan->function->is_kernel;
    if (target.kind == VALUE_RETURN || (is_link && target.kind != VALUE_ADDRESS))
        return;
    // Code that makes its own return address calls, though it only jumps.
    Value back = state_get(&scanner->state, place_of(link, 0));
    if (!is_link && is_inside(scan, back))
        reach_block(scanner, (uint32_t)back.offset);
    add_site(scanner, target, link, true);
}

// Returns whether the next instruction is to be walked now.
static bool apply_control(Scanner *scanner, const Instruction *instruction) {
    Scan *scan = &scanner->scan;
    const Registers *operands = instruction->operands;
    uint32_t next = scan->at + instruction->size;
    Value target;
    switch (instruction->role) {
    case ROLE_BRANCH:
    case ROLE_JUMP:
        if (instruction->operand_count)
            scan_apply(scanner, instruction);
        target = near_target(scanner, instruction);
        // Compilers leave an unreachable block empty, and it may be the function's last.
        if (!scan->function->is_sized || !value_equal(target, address_at(scan->size)) ||
            (instruction->role == ROLE_JUMP && scan->function->end < scan->function->code.size))
            branch_to(scanner, target);
        if (instruction->role == ROLE_JUMP)
            return false;
        if (instruction->immediate >= 0 || next >= scan->size)
            return true;
        reach_block(scanner, next); // So that another walk of the loop ends here.
        return false;
    case ROLE_CALL:
    case ROLE_SWAP_PC:
        target = instruction->role == ROLE_CALL ? near_target(scanner, instruction)
                                                : scan_value_of(scanner, &operands[1]);
        add_site(scanner, target, operands[0].first, false);
        scan_write(scanner, &operands[0], (Value){0});
        return true;
    case ROLE_ADD_PC:
        add_to_pc(scanner, instruction);
        return false;
    case ROLE_SET_PC:
        set_pc(scanner, &operands[0]);
        return false;
    case ROLE_COMPUTED_JUMP:
        scan_fail(scan, SCAN_COMPUTED_JUMP);
        return false;
    default:
        return false;
    }
}

// Only a processor with both sizes of wave has anything to show.
static void note_wave_size(Scan *scan, unsigned wave_size) {
    bool is_first = !scan->needs.wave_size;
    if ((is_first || wave_size != scan->function->wave_size) &&
        processor_has(scan->function->processor, TRAIT_WAVE32 | TRAIT_WAVE64))
        scan->needs.wave_size = (uint8_t)wave_size;
}

static void apply_mode(Scanner *scanner, const Instruction *instruction, uint32_t word) {
    const Registers *result = instruction->operands;
    switch (instruction->role) {
    case ROLE_OR:
        if (result[0].first == CODE_EXEC && result[1].first == CODE_EXEC)
            note_wave_size(&scanner->scan, 32u * result->count);
        break;
    case ROLE_SAVE_EXEC:
        note_wave_size(&scanner->scan, 32u * result->count);
        break;
    case ROLE_INDEX_ON: // s_set_gpr_idx_mode has no operand, and keeps the mode lower.
        scanner->state.indexed = word >> (instruction->operand_count ? INDEX_MODE_AT : 0) & 0xf;
        break;
    case ROLE_INDEX_OFF:
        scanner->state.indexed = 0;
        break;
    case ROLE_VGPR_MODE:
        scanner->state.high_bits = (uint8_t)word;
        break;
    default:
        break;
    }
}

static void count_registers(Scanner *scanner, const Instruction *instruction) {
    Scan *scan = &scanner->scan;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const Registers *it = &instruction->operands[i];
        bool is_vgpr = it->file == FILE_VGPR;
        uint32_t first = it->first, *named = &scan->skim.named[it->file];
        if (is_vgpr)
            first += 256u * (scanner->state.high_bits >> 2 * it->slot & 3);
        *named = (uint32_t)max_u64(*named, first + it->count);
        if (it->flags & OPERAND_INDEXED || (is_vgpr && scanner->state.indexed >> it->slot & 1))
            scan->indexed[it->file] =
                (uint32_t)max_u64(scan->indexed[it->file], first + INDEXED_REGISTERS);
    }
}

// The instructions that may matter even if they name no register with a known value.
static uint32_t stopping_roles(const Scan *scan) {
    uint32_t roles = ~0u << ROLE_INDEX_ON | 1u << ROLE_GET_PC | 1u << ROLE_SCRATCH;
    if (scan->first_relocation < scan->end_of_relocations)
        roles |= 1u << ROLE_ADD_CARRY;
    if (scan->function->is_kernel)
        roles |= 1u << ROLE_BUFFER;
    if (processor_has(scan->function->processor, TRAIT_WAVE32 | TRAIT_WAVE64))
        roles |= 1u << ROLE_SAVE_EXEC | 1u << ROLE_OR;
    return roles;
}

// The first start of a block after `at`, or an earlier place if that is far off.
static uint32_t next_block(const Scanner *scanner, uint32_t at) {
    uint32_t word = at / 4 + 1;
    if (word / 64 >= scanner->block_starts.count)
        return scanner->scan.size;
    uint64_t ahead = scanner->block_starts.items[word / 64] >> word % 64;
    word = ahead ? word + (uint32_t)__builtin_ctzll(ahead) : (word | 63) + 1;
    return (uint32_t)min_u64(4 * (uint64_t)word, scanner->scan.size);
}

static bool starts_block(const Scanner *scanner, uint32_t word) {
    return word / 64 < scanner->block_starts.count &&
           scanner->block_starts.items[word / 64] >> word % 64 & 1;
}

// Control runs on past the last instruction that the function may have, to `at`.
static void run_past_end(Scanner *scanner, uint32_t at, Role last) {
    const FunctionCode *function = scanner->scan.function;
    bool may_not_return = last == ROLE_SWAP_PC || last == ROLE_CALL || last == ROLE_TRAP;
    if (!function->is_sized && !(may_not_return && function->end >= function->code.size))
        branch_to(scanner, address_at(at));
}

// Returns whether the walk goes on to the next instruction.
static bool walk_instruction(Scanner *scanner, Str code, Instruction *instruction) {
    Scan *scan = &scanner->scan;
    bool is_known = instruction_decode(scan->table, scan->function->wave_size, code, instruction);
    if (!is_known || instruction->size > code.size) {
        scan_fail(scan, is_known ? SCAN_LEAVES_CODE : SCAN_UNKNOWN_OPCODE);
        return false;
    }
    scan->needs.size = max_u64(scan->needs.size, scan->at + instruction->size);
    count_registers(scanner, instruction);
    if (instruction->role >= ROLE_BRANCH)
        return apply_control(scanner, instruction);
    if (instruction->is_dual)
        note_wave_size(scan, 32);
    scan->stack.has_scratch_instruction |= instruction->role == ROLE_SCRATCH;
    scan_apply(scanner, instruction);
    if (instruction->role >= ROLE_SAVE_EXEC)
        apply_mode(scanner, instruction, load32(code.data));
    return true;
}

static void walk_from(Scanner *scanner, uint32_t at) {
    Scan *scan = &scanner->scan;
    const Str code = str_skip(scan->function->code, scan->function->entry);
    scan_watch(scanner);
    scan->constant.at = 0;
    Instruction instruction;
    for (uint32_t limit = at;;) {
        if (at >= limit)
            limit = next_block(scanner, at);
        uint32_t size = 0;
        if (!scanner->state.high_bits && !scanner->state.indexed)
            size = (uint32_t)instructions_skim(scan->table, scan->function->wave_size,
                                               str_skip(code, at), limit - at, &scan->skim);
        scan->at = at + size;
        scan->needs.size = max_u64(scan->needs.size, size ? scan->at : 0);
        instruction.role = ROLE_OTHER;
        if (scan->at < limit) {
            if (!walk_instruction(scanner, str_skip(code, scan->at), &instruction))
                return;
            size += instruction.size;
            if (instruction.role >= ROLE_BRANCH)
                limit = 0; // It may have made a block that is nearer.
        } else {
            scan->at -= 4;
        }
        at += size;
        if ((scan->steps_left -= size / 4) < 0) {
            scan_fail(scan, SCAN_TOO_COMPLEX);
            return;
        }
        if (at >= scan->size) {
            run_past_end(scanner, at, instruction.role);
            return;
        }
        if (starts_block(scanner, at / 4)) {
            reach_block(scanner, at);
            return;
        }
    }
}

void scan_walk(Scanner *scanner, bool follows_return_address) {
    Scan *scan = &scanner->scan;
    State *state = &scanner->state;
    *state = (State){state->facts};
    scan->skim.stopping_roles = stopping_roles(scan);
    if (!scan->function->is_kernel) {
        if (follows_return_address)
            state_set(state, place_of(scan->function->link, 0), (Value){VALUE_RETURN});
        state_set(state, place_of(STACK_POINTER, 0), (Value){VALUE_STACK});
        scan->stack.is_pointer_set = true;
    }
    if (scan->function->is_sized)
        mark_loop_heads(scanner);
    walk_from(scanner, 0);
    while (scanner->waiting.count && scan->steps_left >= 0) {
        uint32_t start = pop_waiting(scanner);
        BasicBlock *block = &scanner->blocks.items[scanner->block_at.items[start / 4] - 1];
        block->is_waiting = false;
        block->state.facts = state->facts;
        *state = block->state;
        memcpy(state->facts, scanner->saved_facts.items + block->first_fact,
               state->count * sizeof(Fact));
        walk_from(scanner, start);
    }
    if (scanner->waiting.count)
        scan_fail(scan, SCAN_TOO_COMPLEX);
}
