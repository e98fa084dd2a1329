// LDS packing. Functions are numbered first, then kernels, and edges lead from callee to caller.
#include "../unit/fixture.h"
#include "random.h"

#include "amdgpu/lds_packing.h"

typedef struct {
    uint32_t function_count, kernel_count;
    EdgeVec callers, uses;
    VEC(Slot) slots;
} Program;

static void add_slot(Task *task, Program *program, uint64_t size, uint64_t align, uint32_t user) {
    VEC_PUSH(task, program->uses, (Edge){(uint32_t)program->slots.count, user});
    VEC_PUSH(task, program->slots, (Slot){size, align});
}

// Returns each kernel's size.
static uint64_t *pack(Task *task, Program *program) {
    Graph callers =
        graph_make(task, program->function_count + program->kernel_count, &program->callers);
    Graph users = graph_make(task, program->slots.count, &program->uses);
    uint64_t *ends = NEW_ARRAY(task, uint64_t, program->kernel_count);
    pack_slots(task,
               &(Packing){&callers, program->kernel_count, ends, &users, program->slots.items});
    return ends;
}

TASK_TEST(the_shared_variable_goes_first_and_the_rest_overlap) {
    Program program = {1, 3};
    VEC_PUSH(task, program.callers, (Edge){0, 1});
    VEC_PUSH(task, program.callers, (Edge){0, 2});
    add_slot(task, &program, 100, 16, 1);
    add_slot(task, &program, 200, 4, 2);
    add_slot(task, &program, 4, 4, 0);
    add_slot(task, &program, 8, 8, 3);
    uint64_t *ends = pack(task, &program);
    assert_memory_equal(ends, ((uint64_t[]){116, 204, 8}), 3 * sizeof *ends);
    assert_int_equal(program.slots.items[2].offset, 0);
}

TASK_TEST(dynamic_variables_tie_kernels_to_one_size) {
    Program program = {0, 4};
    for (uint32_t kernel = 0; kernel < 4; kernel++)
        add_slot(task, &program, 10 * (kernel + 1), 1, kernel);
    add_slot(task, &program, 0, 16, 0);
    add_slot(task, &program, 0, 4, 2);
    VEC_PUSH(task, program.uses, (Edge){4, 1});
    VEC_PUSH(task, program.uses, (Edge){5, 1});
    uint64_t *ends = pack(task, &program);
    assert_memory_equal(ends, ((uint64_t[]){32, 32, 32, 40}), 4 * sizeof *ends);
    assert_int_equal(program.slots.items[4].offset, 32);
    assert_int_equal(program.slots.items[5].offset, 32);
}

// A walk for each kernel would take ten billion steps.
TASK_TEST(many_kernels_share_a_deep_chain) {
    enum { MANY = 100000 };
    Program program = {MANY, MANY};
    for (uint32_t i = 0; i < MANY; i++) {
        if (i)
            VEC_PUSH(task, program.callers, (Edge){i - 1, i});
        VEC_PUSH(task, program.callers, (Edge){MANY - 1, MANY + i});
        add_slot(task, &program, 1 + i % 7, 1, MANY + i);
    }
    add_slot(task, &program, 64, 4, 0);
    uint64_t *ends = pack(task, &program);
    for (uint32_t i = 0; i < MANY; i++)
        assert_int_equal(ends[i], 65 + i % 7);
}

// Each variable has a function of its own, and one indirect call leads to them all. A step for each
// variable and kernel would be ten billion.
TASK_TEST(many_kernels_reach_many_variables_through_one_call) {
    enum { MANY = 100000, POINTER = MANY };
    Program program = {MANY + 1, MANY};
    for (uint32_t i = 0; i < MANY; i++) {
        VEC_PUSH(task, program.callers, (Edge){i, POINTER});
        VEC_PUSH(task, program.callers, (Edge){POINTER, POINTER + 1 + i});
        add_slot(task, &program, 2, 1, i);
    }
    uint64_t *ends = pack(task, &program);
    for (uint32_t i = 0; i < MANY; i++) {
        assert_int_equal(program.slots.items[i].offset, 2 * i);
        assert_int_equal(ends[i], 2 * MANY);
    }
}

static void check_kernel(Task *task, const Program *program, const Graph *callees, uint32_t kernel,
                         uint64_t end) {
    const bool *is_reached = graph_reach(task, callees, program->function_count + kernel);
    const Slot **owner_of_byte = NEW_ARRAY(task, const Slot *, end);
    VEC_EACH (use, program->uses) {
        const Slot *slot = &program->slots.items[use->from];
        if (!is_reached[use->to])
            continue;
        assert_int_equal(slot->offset % slot->align, 0);
        assert_true(slot->size ? slot->offset + slot->size <= end : slot->offset == end);
        for (uint64_t at = slot->offset; at < slot->offset + slot->size; at++) {
            assert_true(!owner_of_byte[at] || owner_of_byte[at] == slot);
            owner_of_byte[at] = slot;
        }
    }
}

TASK_TEST(no_kernel_has_two_variables_in_one_byte) {
    enum { FUNCTIONS = 40, KERNELS = 8, NODES = FUNCTIONS + KERNELS };
    uint64_t seed = 2;
    for (uint32_t round = 0; round < 200; round++) {
        Program program = {FUNCTIONS, KERNELS};
        EdgeVec calls = {0};
        for (size_t i = 0; i < 60; i++) {
            uint32_t callee = random_below(&seed, FUNCTIONS);
            uint32_t caller = callee + 1 + random_below(&seed, NODES - callee - 1);
            VEC_PUSH(task, program.callers, (Edge){callee, caller});
            VEC_PUSH(task, calls, (Edge){caller, callee});
        }
        for (uint32_t i = 0; i <= round; i++) {
            uint32_t size = random_below(&seed, 20), align = 1U << random_below(&seed, 5);
            add_slot(task, &program, size, align, random_below(&seed, NODES));
            uint32_t slot = random_below(&seed, i + 1);
            VEC_PUSH(task, program.uses, (Edge){slot, random_below(&seed, NODES)});
        }
        uint64_t *ends = pack(task, &program);
        Graph callees = graph_make(task, NODES, &calls);
        for (uint32_t kernel = 0; kernel < KERNELS; kernel++)
            check_kernel(task, &program, &callees, kernel, ends[kernel]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shared_variable_goes_first_and_the_rest_overlap),
        cmocka_unit_test(dynamic_variables_tie_kernels_to_one_size),
        cmocka_unit_test(many_kernels_share_a_deep_chain),
        cmocka_unit_test(many_kernels_reach_many_variables_through_one_call),
        cmocka_unit_test(no_kernel_has_two_variables_in_one_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
