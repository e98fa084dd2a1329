// Runs the items of a loop on a pool of threads, which starts at the first loop that is worth it.
//
// The items are divided into one share for each thread. A thread does its own first, and then helps
// with the others. So from pass to pass it mostly meets the same files, which its cache still
// holds. The caller works too, so a loop is finished even if no thread can start.
#include "base/parallel.h"

#include "base/diag.h"
#include "system/system.h"

enum {
    COST_TO_START = 1000000, // Several times the cost of a first thread and its arena.
    COST_TO_WAKE = 60000,
    CLAIMS_PER_THREAD = 32,
    WORKER_STACK = 1920 << 10, // Enough to demangle long names, and less than a huge page.
};

// The items from `next` up to `end` are still to be taken.
typedef struct {
    _Alignas(CACHE_LINE) atomic_size_t next;
    size_t end;
} Share;

typedef struct {
    ItemFn *fn;
    void *arg;
    size_t count;
    size_t items_per_claim; // How many a thread takes at a time.
    unsigned share_count;
    Share *shares;
    atomic_bool failed;
} Loop;

typedef struct {
    _Alignas(CACHE_LINE) Task task;
    pthread_t thread;
    Pool *pool;
    Message *messages; // Of the latest loop.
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
    Share *shares; // The caller's, and then the workers'.
};

// One thread's place in a share, which survives a failed item.
typedef struct {
    Loop *loop;
    Share *share;
    size_t at, end;
} Cursor;

static void run_items(Task *task, void *arg) {
    Cursor *cursor = arg;
    Loop *loop = cursor->loop;
    while (!task->job->out_of_memory) {
        if (cursor->at == cursor->end) {
            cursor->at = atomic_fetch_add(&cursor->share->next, loop->items_per_claim);
            if (cursor->at >= cursor->share->end)
                return;
            cursor->end = min_u64(cursor->at + loop->items_per_claim, cursor->share->end);
        }
        size_t item = cursor->at++;
        if (loop->shares)
            task->item = item;
        loop->fn(task, loop->arg, item);
    }
    loop->failed = true;
}

static void work_on_share(Task *task, Loop *loop, Share *share) {
    bool was_in_loop = task->in_loop;
    task->in_loop = true;
    Cursor cursor = {loop, share};
    while (!task_run(task, run_items, &cursor))
        loop->failed = true;
    task->in_loop = was_in_loop;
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

// Returns the thread's messages. They are taken after each share, since the next may have earlier
// items, whose errors must not count as past the limit.
static Message *work(Task *task, Loop *loop, size_t own_share) {
    Message *messages = NULL;
    for (size_t i = 0; i < loop->share_count; i++) {
        Share *share = &loop->shares[(own_share + i) % loop->share_count];
        if (share->next >= share->end)
            continue;
        work_on_share(task, loop, share);
        messages = merge_messages(messages, diag_take(task));
    }
    return messages;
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
        worker->messages = work(&worker->task, loop, (size_t)(worker - pool->workers) + 1);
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
                   .workers = NEW_ARRAY(task, Worker, job->threads - 1),
                   .shares = NEW_ARRAY(task, Share, job->threads)};
    job->pool = pool;
    for (; pool->worker_count < job->threads - 1; pool->worker_count++) {
        Worker *worker = &pool->workers[pool->worker_count];
        *worker = (Worker){.task = {.job = job}, .pool = pool};
        if (system_start_thread(&worker->thread, WORKER_STACK, serve, worker) != 0)
            break;
    }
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
    loop->shares = pool->shares;
    for (size_t i = 0; i < loop->share_count; i++)
        loop->shares[i] =
            (Share){loop->count * i / loop->share_count, loop->count * (i + 1) / loop->share_count};
    pthread_mutex_lock(&pool->lock);
    pool->loop = loop;
    pool->generation++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);

    Message *messages = work(task, loop, 0);

    pthread_mutex_lock(&pool->lock);
    pool->loop = NULL;
    while (pool->busy)
        pthread_cond_wait(&pool->idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);

    for (unsigned i = 0; i < pool->worker_count; i++) {
        messages = merge_messages(messages, pool->workers[i].messages);
        pool->workers[i].messages = NULL;
    }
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
        work_on_share(task, loop, &(Share){0, loop->count});
    }
    if (loop->failed)
        task_unwind(task);
}

void parallel_for(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg) {
    unsigned threads = task->job->threads;
    size_t items_per_claim = max_u64(count / ((size_t)threads * CLAIMS_PER_THREAD), 1);
    run_loop(task, &(Loop){fn, arg, count, items_per_claim, threads}, cost);
}

void parallel_in_order(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg) {
    run_loop(task, &(Loop){fn, arg, count, 1, 1}, cost);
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
