// Gives each test a task of its own.
#pragma once

#include "../tools/testing.h"
#include "base/diag.h"
#include "base/parallel.h"

#define TASK_TEST(name)                                                                            \
    static void name##_body(Task *task, void *arg);                                                \
    TEST(name) {                                                                                   \
        with_task(name##_body);                                                                    \
    }                                                                                              \
    static void name##_body(Task *task, void *arg __attribute__((unused)))

static inline void with_task(TaskFn *body) {
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    bool returned = task_run(&task, body, NULL);
    parallel_stop(&job);
    job_finish(&job);
    assert_true(returned);
}

static inline void force_threads(Task *task, unsigned threads) {
    task->job->threads = threads;
    task->job->always_parallel = true;
}
