// A task is one thread's share of a job: its memory, its messages and the point it unwinds to.
//
// Nothing returns error codes. A failure jumps to the nearest task_run on its own thread, which is
// safe because the stack owns nothing: memory is in arenas, and the rest is given to task_defer.
// Never fail while holding a lock, or inside another library's callback.
#pragma once

#include "amdgpu-ld/ld.h"
#include "base/bytes.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

typedef struct Block Block;
typedef struct Cleanup Cleanup;
typedef struct Mapping Mapping;
typedef struct Message Message;
typedef struct MessagePlace MessagePlace;
typedef struct Pool Pool;

typedef struct {
    char *start, *end;
} FreeRange;

// What the tasks of one handle share.
typedef struct {
    amdgpu_ld_hooks hooks;
    pthread_mutex_t lock; // Guards the hooks and the lists.
    Block *used_blocks;
    Block *spare_blocks;   // Left by the job before, and still warm.
    FreeRange shared_page; // The rest of the block from which small arenas take their memory.
    Cleanup *cleanups;
    Mapping *_Atomic mappings; // Of files; each has a cleanup too.
    atomic_size_t mapping_count;
    atomic_bool out_of_memory;
    uint64_t error_limit; // How many errors will be shown; 0 for all.
    unsigned threads;     // The most that parallel_for may use.
    bool always_parallel; // Even for small loops, so that tests reach the threaded path.
    bool may_map_files;   // Only in the commands: see cli/guard.h.
    Pool *pool;           // Null until a loop is worth threads.
} Job;

typedef struct {
    Job *job;
    char *free_at, *free_end; // The rest of the arena's current block.
    size_t arena_size;
    char *scratch;
    size_t scratch_size;
    jmp_buf *escape;
    Message *first_message, *last_message;
    MessagePlace *places; // Spelt since the latest message or note, which takes them over.
    size_t error_count;   // Among the messages that are still here.
    size_t item;          // Of the parallel loop, to put messages in order.
    bool in_loop;
    uintptr_t stack_low, stack_high; // Of the thread that last called task_with_stack.
} Task;

typedef void TaskFn(Task *task, void *arg);

// `hooks` may be null. The task is the calling thread's.
void job_start(Job *job, Task *task, const amdgpu_ld_hooks *hooks);
// A job with memory of its own, which it takes from the allocator of `outer`. It has no message
// hook.
void job_start_inside(Job *job, Task *task, Job *outer);
// Runs the cleanups, latest first. Arena memory stays valid.
void job_clean_up(Job *job);
// Cleans up and empties the arenas, keeping their blocks for the next job.
void job_reset(Job *job, Task *task);
void job_finish(Job *job);

// Returns false if `fn` unwound.
bool task_run(Task *task, TaskFn *fn, void *arg);
// Calls `fn` with at least `size` bytes of stack, for recursion that may go deep. If the calling
// thread has less left, it waits while a new thread carries on with the same task.
void task_with_stack(Task *task, size_t size, TaskFn *fn, void *arg);
_Noreturn void task_unwind(Task *task);
_Noreturn void task_out_of_memory(Task *task);

// Returns `size` zeroed bytes that job_clean_up passes to `fn`. Call this first and acquire the
// resource into them afterwards: then no failure can come between the two.
void *task_defer(Task *task, void (*fn)(void *state), size_t size);
