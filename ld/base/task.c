// Starts and ends jobs, runs their cleanups, and unwinds a task that fails.
#include "base/task.h"

#include "base/arena.h"
#include "system/system.h"

enum { STACK_MARGIN = 16 << 10, THREAD_OVERHEAD = 64 << 10 };

struct Cleanup {
    Cleanup *next;
    void (*fn)(void *state);
    void *state;
};

void job_start(Job *job, Task *task, const amdgpu_ld_hooks *hooks) {
    *job = (Job){.lock = PTHREAD_MUTEX_INITIALIZER, .threads = 1};
    if (hooks)
        job->hooks = *hooks;
    *task = (Task){.job = job};
}

// The caller's hooks are promised that they are never called twice at once.
static void *alloc_in_turn(void *user, size_t size) {
    Job *outer = user;
    pthread_mutex_lock(&outer->lock);
    void *block = outer->hooks.alloc(outer->hooks.user, size);
    pthread_mutex_unlock(&outer->lock);
    return block;
}

static void release_in_turn(void *user, void *block) {
    Job *outer = user;
    pthread_mutex_lock(&outer->lock);
    outer->hooks.release(outer->hooks.user, block);
    pthread_mutex_unlock(&outer->lock);
}

void job_start_inside(Job *job, Task *task, Job *outer) {
    amdgpu_ld_hooks hooks = {sizeof hooks, outer, NULL, alloc_in_turn, release_in_turn};
    job_start(job, task, outer->hooks.alloc ? &hooks : NULL);
}

void job_clean_up(Job *job) {
    for (Cleanup *cleanup = job->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->fn(cleanup->state);
    job->cleanups = NULL;
    job->mappings = NULL;
    job->mapping_count = 0;
}

void job_reset(Job *job, Task *task) {
    job_clean_up(job);
    arena_recycle(job);
    job->out_of_memory = false;
    job->error_limit = 0;
    job->threads = 1;
    job->always_parallel = false;
    *task = (Task){.job = job};
}

void job_finish(Job *job) {
    job_clean_up(job);
    arena_release(job);
    pthread_mutex_destroy(&job->lock);
}

bool task_run(Task *task, TaskFn *fn, void *arg) {
    jmp_buf here;
    jmp_buf *outer = task->escape;
    task->escape = &here;
    if (setjmp(here)) {
        task->escape = outer;
        return false;
    }
    fn(task, arg);
    task->escape = outer;
    return true;
}

typedef struct {
    Task *task;
    TaskFn *fn;
    void *arg;
    bool has_finished;
} DeepCall;

static void *run_deep_call(void *arg) {
    DeepCall *call = arg;
    call->has_finished = task_run(call->task, call->fn, call->arg);
    return NULL;
}

// 0 if that cannot be known, as on the stack of a host's coroutine.
static size_t stack_left(Task *task) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here <= task->stack_low || here > task->stack_high)
        system_stack_bounds(here, &task->stack_low, &task->stack_high);
    return here > task->stack_low && here <= task->stack_high ? here - task->stack_low : 0;
}

void task_with_stack(Task *task, size_t size, TaskFn *fn, void *arg) {
    if (stack_left(task) >= size + STACK_MARGIN) {
        fn(task, arg);
        return;
    }
    DeepCall call = {task, fn, arg};
    pthread_t thread;
    if (system_start_thread(&thread, size + THREAD_OVERHEAD, run_deep_call, &call) != 0)
        task_out_of_memory(task);
    pthread_join(thread, NULL);
    task->stack_high = 0; // That stack is gone, and another may take its place.
    if (!call.has_finished)
        task_unwind(task);
}

void task_unwind(Task *task) {
    longjmp(*task->escape, 1);
}

void task_out_of_memory(Task *task) {
    task->job->out_of_memory = true;
    task_unwind(task);
}

void *task_defer(Task *task, void (*fn)(void *state), size_t size) {
    Job *job = task->job;
    Cleanup *cleanup = NEW(task, Cleanup);
    cleanup->fn = fn;
    cleanup->state = arena_zeroed(task, 1, size, _Alignof(max_align_t));
    pthread_mutex_lock(&job->lock);
    cleanup->next = job->cleanups;
    job->cleanups = cleanup;
    pthread_mutex_unlock(&job->lock);
    return cleanup->state;
}
