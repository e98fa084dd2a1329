// Runs the unit tests of the GPU code.
#include "suite.h"

typedef struct {
    Task task;
    Job job;
} Fixture;

int task_set_up(void **state) {
    Fixture *fixture = test_malloc(sizeof *fixture);
    job_start(&fixture->job, &fixture->task, NULL);
    *state = fixture;
    return 0;
}

int task_tear_down(void **state) {
    Fixture *fixture = *state;
    job_finish(&fixture->job);
    test_free(fixture);
    return 0;
}

int main(void) {
    return run_target_tests() + run_graph_tests() + run_packing_tests() != 0;
}
