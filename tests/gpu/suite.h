// What the unit tests of the GPU code share. A test's state is a fresh Task.
#pragma once

#include "base/task.h"

#include <stdarg.h>

#include <cmocka.h>

int task_set_up(void **state);
int task_tear_down(void **state);

#define TASK_TEST(fn) cmocka_unit_test_setup_teardown(fn, task_set_up, task_tear_down)

static inline uint32_t random_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

// Each returns the number of failures.
int run_graph_tests(void);
int run_packing_tests(void);
int run_target_tests(void);
