// Runs the items of a loop on a pool of threads, which starts at the first loop that is worth it.
// The caller works too, so a loop is finished even if no thread can start.
#include "base/parallel.h"

#include "base/diag.h"
#include "system/system.h"

enum {
    COST_TO_START = 1000000, // Several times the cost of a first thread and its arena.
    COST_TO_WAKE = 60000,
    CLAIMS_PER_THREAD = 32,
    WORKER_STACK = 1920 << 10, // Enough to demangle long names, and less than a huge page.
};

typedef struct {
    ItemFn *fn;
    void *arg;
    size_t count;
    size_t items_per_claim; // How many a thread takes at a time.
    atomic_size_t next;
    atomic_bool failed;
} Loop;

typedef struct {
    _Alignas(CACHE_LINE) Task task;
    pthread_t thread;
    Pool *pool;
} Worker;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t wake, idle;
    Loop *loop;          // Null between loops.
    uint64_t generation; // Counts loops, so that a worker joins each once.
    unsigned busy;
    bool stopping;
    unsigned worker_count;
    Worker *workers;
};

// One thread's place in a loop, which survives a failed item.
typedef struct {
    Loop *loop;
    size_t at, end;
} Cursor;

static void run_items(Task *task, void *arg) {
    Cursor *cursor = arg;
    Loop *loop = cursor->loop;
    while (!task->job->out_of_memory) {
        if (cursor->at == cursor->end) {
            cursor->at = atomic_fetch_add(&loop->next, loop->items_per_claim);
            if (cursor->at >= loop->count)
                return;
            cursor->end = min_u64(cursor->at + loop->items_per_claim, loop->count);
        }
        size_t item = cursor->at++;
        if (loop->items_per_claim < loop->count)
            task->item = item;
        loop->fn(task, loop->arg, item);
    }
    loop->failed = true;
}

static void work(Task *task, Loop *loop) {
    bool was_in_loop = task->in_loop;
    task->in_loop = true;
    Cursor cursor = {.loop = loop};
    while (!task_run(task, run_items, &cursor))
        loop->failed = true;
    task->in_loop = was_in_loop;
}

static void *serve(void *arg) {
    Worker *worker = arg;
    Pool *pool = worker->pool;
    uint64_t seen = 0;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (!pool->loop || seen == pool->generation) {
            pthread_cond_wait(&pool->wake, &pool->lock);
            continue;
        }
        Loop *loop = pool->loop;
        seen = pool->generation;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        work(&worker->task, loop);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->idle);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_pool(Task *task) {
    Job *job = task->job;
    Pool *pool = NEW(task, Pool);
    *pool = (Pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                   .workers = NEW_ARRAY(task, Worker, job->threads - 1)};
    job->pool = pool;
    for (; pool->worker_count < job->threads - 1; pool->worker_count++) {
        Worker *worker = &pool->workers[pool->worker_count];
        *worker = (Worker){.task = {.job = job}, .pool = pool};
        if (system_start_thread(&worker->thread, WORKER_STACK, serve, worker) != 0)
            break;
    }
}

// Each list is in item order already, and an item's messages are all in one of them.
static Message *merge_messages(Message *a, Message *b) {
    Message *merged = NULL, **end = &merged;
    while (a && b) {
        Message **lesser = a->item <= b->item ? &a : &b;
        *end = *lesser;
        end = &(*lesser)->next;
        *lesser = *end;
    }
    *end = a ? a : b;
    return merged;
}

static void append_messages(Task *task, Message *messages) {
    while (messages) {
        Message *next = messages->next;
        diag_append(task, messages);
        messages = next;
    }
}

// The caller's earlier messages are set aside while those of the loop are put in order.
static void run_on_pool(Task *task, Pool *pool, Loop *loop) {
    Message *earlier = diag_take(task);
    pthread_mutex_lock(&pool->lock);
    pool->loop = loop;
    pool->generation++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);

    work(task, loop);

    pthread_mutex_lock(&pool->lock);
    pool->loop = NULL;
    while (pool->busy)
        pthread_cond_wait(&pool->idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);

    Message *messages = diag_take(task);
    for (unsigned i = 0; i < pool->worker_count; i++)
        messages = merge_messages(messages, diag_take(&pool->workers[i].task));
    append_messages(task, earlier);
    append_messages(task, messages);
}

static bool is_worth_threads(const Task *task, size_t count, uint64_t cost) {
    const Job *job = task->job;
    if (job->threads < 2 || count < 2 || task->in_loop)
        return false;
    return job->always_parallel || cost >= (job->pool ? COST_TO_WAKE : COST_TO_START);
}

static void run_loop(Task *task, Loop *loop, uint64_t cost) {
    if (loop->count == 0)
        return;
    Job *job = task->job;
    if (is_worth_threads(task, loop->count, cost)) {
        if (!job->pool)
            start_pool(task);
        run_on_pool(task, job->pool, loop);
    } else {
        loop->items_per_claim = loop->count;
        work(task, loop);
    }
    if (loop->failed)
        task_unwind(task);
}

void parallel_for(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg) {
    size_t claims = (size_t)task->job->threads * CLAIMS_PER_THREAD;
    run_loop(task, &(Loop){fn, arg, count, max_u64(count / claims, 1)}, cost);
}

void parallel_in_order(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg) {
    run_loop(task, &(Loop){fn, arg, count, 1}, cost);
}

void parallel_stop(Job *job) {
    Pool *pool = job->pool;
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_cond_destroy(&pool->idle);
    pthread_mutex_destroy(&pool->lock);
    job->pool = NULL;
}

enum { BYTES_PER_CLEAR = 2 << 20 };

static void clear_range(Task *task, void *arg, size_t item) {
    (void)task;
    const Buffer *memory = arg;
    size_t start = item * BYTES_PER_CLEAR;
    memset(memory->items + start, 0, min_u64(BYTES_PER_CLEAR, memory->count - start));
}

void *parallel_zeroed(Task *task, size_t size) {
    Buffer memory = {arena_alloc(task, size, CACHE_LINE), size, size};
    parallel_for(task, (size + BYTES_PER_CLEAR - 1) / BYTES_PER_CLEAR, size / 8, clear_range,
                 &memory);
    return memory.items;
}
