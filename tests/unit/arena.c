// Arenas, and the unwinding and cleanups that go with them.
#include "fixture.h"

#include <stdlib.h>

TASK_TEST(allocations_are_aligned_and_apart) {
    enum { COUNT = 300 };
    char *blocks[COUNT];
    size_t sizes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        size_t align = (size_t)1 << i % 7;
        sizes[i] = i == 150 ? 3 << 20 : i * i % 9001; // Across blocks, and beyond a huge page.
        blocks[i] = arena_alloc(task, sizes[i], align);
        assert_non_null(blocks[i]);
        assert_int_equal((uintptr_t)blocks[i] % align, 0);
        memset(blocks[i], (int)i, sizes[i]);
    }
    for (size_t i = 1; i < COUNT; i++)
        assert_true(blocks[i][0] == (char)i && blocks[i][sizes[i] - 1] == (char)i);
}

static void allocate_square(Task *task, void *side) {
    arena_array(task, *(size_t *)side, *(size_t *)side, 1);
}

TASK_TEST(a_size_that_wraps_is_out_of_memory) {
    assert_false(task_run(task, allocate_square, &(size_t){(size_t)1 << 32}));
    assert_true(task->job->out_of_memory);
}

static void dirty_a_zeroed_array(Task *task, void *arg) {
    (void)arg;
    static const char zeros[5000];
    char *array = NEW_ARRAY(task, char, sizeof zeros);
    assert_memory_equal(array, zeros, sizeof zeros);
    memset(array, 0xff, sizeof zeros);
}

TEST(recycled_memory_is_zeroed_again) {
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    for (int round = 0; round < 3; round++) {
        assert_true(task_run(&task, dirty_a_zeroed_array, NULL));
        job_reset(&job, &task);
    }
    job_finish(&job);
}

typedef struct {
    size_t held, most;
} Usage;

static void *counting_alloc(void *user, size_t size) {
    Usage *usage = user;
    size_t *block = malloc(sizeof(max_align_t) + size);
    usage->most = max_u64(usage->most, usage->held += *block = size);
    return (max_align_t *)block + 1;
}

static void counting_release(void *user, void *memory) {
    size_t *block = (size_t *)((max_align_t *)memory - 1);
    ((Usage *)user)->held -= *block;
    free(block);
}

static void allocate_at_random(Task *task, void *seed) {
    unsigned state = *(unsigned *)seed;
    for (int i = rand_r(&state) % 8; i >= 0; i--)
        arena_alloc(task, (size_t)1 << rand_r(&state) % 25, 1);
}

TEST(a_job_needs_no_more_memory_after_another_than_alone) {
    Usage warm = {0};
    Job job, new_job;
    Task task, new_task;
    job_start(&job, &task, &(amdgpu_ld_hooks){0, &warm, NULL, counting_alloc, counting_release});
    for (unsigned seed = 0; seed < 100; seed++) {
        Usage alone = {0};
        job_start(&new_job, &new_task,
                  &(amdgpu_ld_hooks){0, &alone, NULL, counting_alloc, counting_release});
        assert_true(task_run(&new_task, allocate_at_random, &seed));
        job_finish(&new_job);
        warm.most = 0;
        assert_true(task_run(&task, allocate_at_random, &seed));
        assert_in_range(warm.most, 0, alone.most);
        job_reset(&job, &task);
    }
    job_finish(&job);
    assert_int_equal(warm.held, 0);
}

static void fail_in_a_large_frame(Task *task, void *arg) {
    volatile char frame[12 << 20];
    for (size_t i = sizeof frame; i > 0; i -= 1024)
        frame[i - 1] = 1;
    (void)arg;
    diag_fail(task, MSG_USAGE, "%d", frame[1023]);
}

static void ask_for_a_large_stack(Task *task, void *arg) {
    task_with_stack(task, 13 << 20, fail_in_a_large_frame, arg);
}

TASK_TEST(a_failure_on_a_borrowed_stack_reaches_the_caller) {
    assert_false(task_run(task, ask_for_a_large_stack, NULL));
    assert_string_equal(diag_take(task)->text.items, "1");
}

typedef struct {
    int *log, digit;
} Entry;

static void log_digit(void *state) {
    Entry *entry = state;
    *entry->log = 10 * *entry->log + entry->digit;
}

static void defer_and_fail(Task *task, void *log) {
    for (int digit = 1; digit <= 3; digit++)
        *(Entry *)task_defer(task, log_digit, sizeof(Entry)) = (Entry){log, digit};
    diag_fail(task, MSG_USAGE, "text");
}

TASK_TEST(cleanups_survive_a_failure_and_run_once_latest_first) {
    int log = 0;
    assert_false(task_run(task, defer_and_fail, &log));
    assert_int_equal(log, 0);
    job_clean_up(task->job);
    job_clean_up(task->job);
    assert_int_equal(log, 321);
}

TASK_TEST(a_vector_keeps_its_items_as_it_grows) {
    IndexVec vec = {0};
    VEC_PUSH(task, vec, 0);
    for (uint32_t i = 1; i < 5000; i++)
        VEC_PUSH(task, vec, vec.items[i - 1] + 2);
    for (uint32_t i = 0; i < 5000; i++)
        assert_int_equal(vec.items[i], 2 * i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_aligned_and_apart),
        cmocka_unit_test(a_size_that_wraps_is_out_of_memory),
        cmocka_unit_test(recycled_memory_is_zeroed_again),
        cmocka_unit_test(a_job_needs_no_more_memory_after_another_than_alone),
        cmocka_unit_test(a_failure_on_a_borrowed_stack_reaches_the_caller),
        cmocka_unit_test(cleanups_survive_a_failure_and_run_once_latest_first),
        cmocka_unit_test(a_vector_keeps_its_items_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
