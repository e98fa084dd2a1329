// parallel_for: each item once, messages in order, and failures contained.
#include "fixture.h"

#include <sched.h>
#include <stdlib.h>

enum { ITEMS = 1000, INNER = 3 };

static void count_visit(Task *task, void *visits, size_t item) {
    (void)task;
    ((int *)visits)[item]++;
}

TASK_TEST(each_item_runs_once) {
    force_threads(task, 4);
    for (size_t count = 0; count < ITEMS; count += 1 + count / 4) {
        int visits[ITEMS] = {0}, visits_in_order[ITEMS] = {0};
        parallel_for(task, count, 0, count_visit, visits);
        parallel_in_order(task, count, 0, count_visit, visits_in_order);
        for (size_t i = 0; i < ITEMS; i++) {
            assert_int_equal(visits[i], i < count);
            assert_int_equal(visits_in_order[i], i < count);
        }
    }
}

TASK_TEST(a_cheap_loop_starts_no_thread) {
    int visits[ITEMS] = {0};
    task->job->threads = 4;
    parallel_for(task, ITEMS, 1000, count_visit, visits);
    assert_null(task->job->pool);
}

// Returns only if two items run at the same time.
static void meet(Task *task, void *arrived, size_t item) {
    (void)task, (void)item;
    ++*(atomic_int *)arrived;
    while (*(atomic_int *)arrived < 2)
        sched_yield();
}

TASK_TEST(items_run_side_by_side) {
    atomic_int arrived = 0;
    force_threads(task, 2);
    parallel_for(task, 2, 0, meet, &arrived);
    assert_int_equal(arrived, 2);
}

static void report_inner(Task *task, void *outer, size_t item) {
    diag_error(task, MSG_USAGE, "%zu", 1 + *(size_t *)outer * INNER + item);
}

static void report_and_maybe_fail(Task *task, void *arg, size_t item) {
    (void)arg;
    parallel_for(task, INNER, 0, report_inner, &item);
    sched_yield();
    if (item % 7 == 0)
        task_unwind(task);
}

static void run_failing_loop(Task *task, void *arg) {
    diag_error(task, MSG_USAGE, "0");
    parallel_for(task, ITEMS, 0, report_and_maybe_fail, arg);
}

static void check_failing_loop(Task *task, unsigned threads) {
    force_threads(task, threads);
    assert_false(task_run(task, run_failing_loop, NULL));
    assert_int_equal(task->error_count, 1 + ITEMS * INNER);
    long next = 0;
    for (const Message *message = diag_take(task); message; message = message->next)
        assert_int_equal(strtol(message->text.items, NULL, 10), next++);
    assert_int_equal(next, 1 + ITEMS * INNER);
}

TASK_TEST(failures_stop_no_other_item_and_messages_keep_their_order) {
    check_failing_loop(task, 1);
    check_failing_loop(task, 4);
    check_failing_loop(task, 4);
}

typedef struct {
    pthread_t caller;
    atomic_bool has_helped;
} Helping;

// The caller is held up in its first item until the worker, done with its own share, has helped.
static void report_while_helped(Task *task, void *arg, size_t item) {
    Helping *helping = arg;
    bool is_caller = pthread_equal(pthread_self(), helping->caller);
    if (!is_caller && item < ITEMS / 2)
        helping->has_helped = true;
    while (is_caller && !helping->has_helped)
        sched_yield();
    if (item >= ITEMS / 2 || !is_caller)
        diag_error(task, MSG_USAGE, "%zu", item);
}

TASK_TEST(errors_in_an_earlier_share_are_not_past_the_limit) {
    force_threads(task, 2);
    task->job->error_limit = 3;
    parallel_for(task, ITEMS, 0, report_while_helped, &(Helping){pthread_self()});
    assert_in_range(strtol(diag_take(task)->text.items, NULL, 10), 0, ITEMS / 2 - 1);
}

static void exhaust_memory(Task *task, void *arg, size_t item) {
    (void)arg;
    if (item == ITEMS / 2)
        task_out_of_memory(task);
}

static void run_exhausting_loop(Task *task, void *arg) {
    parallel_for(task, ITEMS, 0, exhaust_memory, arg);
}

TASK_TEST(lack_of_memory_reaches_the_caller) {
    force_threads(task, 4);
    assert_false(task_run(task, run_exhausting_loop, NULL));
    assert_true(task->job->out_of_memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_runs_once),
        cmocka_unit_test(a_cheap_loop_starts_no_thread),
        cmocka_unit_test(items_run_side_by_side),
        cmocka_unit_test(failures_stop_no_other_item_and_messages_keep_their_order),
        cmocka_unit_test(errors_in_an_earlier_share_are_not_past_the_limit),
        cmocka_unit_test(lack_of_memory_reaches_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
