// Supplies the blocks from which arenas allocate.
//
// Touching a fresh page costs more than most of what a link then does with it. So the first block
// is small, later ones are huge pages, and a handle keeps its blocks for its next link.
#include "base/arena.h"

#include "system/system.h"

#include <stdlib.h>

struct Block {
    Block *next;
    size_t size; // With this header.
};

enum {
    FIRST_BLOCK = 120 << 10, // Holds a one-kernel link, and is below malloc's mmap threshold.
    HUGE_PAGE = SYSTEM_HUGE_PAGE,
    LEAST_SHARE = 64 << 10, // Of a huge page that several tasks allocate from.
    LARGEST_SHARE = 768 << 10,
    LARGE_SCRATCH = 288 << 10, // Holds a part of the output.
    LARGEST_BLOCK = 32 << 20,  // Unless one allocation needs more.
    BLOCKS_PER_ARENA = 64,     // From the alloc hook, before they start to grow with the arena.
    OVERHEAD = sizeof(Block) + CACHE_LINE,
};

// With a block per allocation, sanitizers see overruns and fault injection reaches every site.
#ifdef AMDGPU_LD_SPLIT_ALLOCATIONS
static const bool split_allocations = true;
#else
static const bool split_allocations = false;
#endif

static bool is_mapped(const Job *job, size_t size) {
    return !job->hooks.alloc && !split_allocations && size >= HUGE_PAGE;
}

static void release_blocks(Job *job, Block **list) {
    while (*list) {
        Block *block = *list;
        *list = block->next;
        if (job->hooks.alloc)
            job->hooks.release(job->hooks.user, block);
        else if (is_mapped(job, block->size))
            system_free(block, block->size);
        else
            free(block);
    }
}

// A spare block serves only a request of its very size, and the first request that none serves
// releases them all. So when a job asks for memory, it holds just what it would on a new handle.
static Block *take_spare(Job *job, size_t size) {
    for (Block **at = &job->spare_blocks; *at; at = &(*at)->next) {
        Block *block = *at;
        if (block->size == size) {
            *at = block->next;
            return block;
        }
    }
    release_blocks(job, &job->spare_blocks);
    return NULL;
}

// Called with the lock held. The system clears a huge page when it is first touched, which takes
// long. For a block of the task's own the lock is let go meanwhile. For a shared one it is not, or
// each thread that came to share the page would clear another.
static Block *new_block(Job *job, size_t size, bool is_shared) {
    bool lets_go = is_mapped(job, size) && !is_shared;
    if (lets_go)
        pthread_mutex_unlock(&job->lock);
    Block *block = is_mapped(job, size) ? system_allocate(size)
                   : job->hooks.alloc   ? job->hooks.alloc(job->hooks.user, size)
                                        : malloc(size);
    if (block)
        block->size = size;
    if (lets_go)
        pthread_mutex_lock(&job->lock);
    return block;
}

static FreeRange take_block(Job *job, size_t size, bool is_shared) {
    Block *block = take_spare(job, size);
    if (!block && !(block = new_block(job, size, is_shared)))
        return (FreeRange){0};
    block->next = job->used_blocks;
    job->used_blocks = block;
    return (FreeRange){(char *)(block + 1), (char *)block + block->size};
}

// Clearing a huge page takes as long as a small link, so tasks that need little share one.
static FreeRange share_page(Job *job, size_t size) {
    FreeRange *shared = &job->shared_page;
    if ((uintptr_t)shared->end - (uintptr_t)shared->start < size)
        *shared = take_block(job, HUGE_PAGE, true);
    FreeRange range = {shared->start, shared->start ? shared->start + size : NULL};
    shared->start = range.end;
    return range;
}

static FreeRange find_free_range(Job *job, size_t arena_size, size_t size, size_t align) {
    if (split_allocations)
        return take_block(job, sizeof(Block) + size + (align > 16 ? align : 0), false);
    if (!job->used_blocks && size + OVERHEAD <= FIRST_BLOCK)
        return take_block(job, FIRST_BLOCK, false);
    if (arena_size < HUGE_PAGE && size <= LARGEST_SHARE)
        return share_page(job, align_up(max_u64(size + CACHE_LINE, LEAST_SHARE), CACHE_LINE));
    // The end of a block is often wasted. Mapped pages cost nothing until they are touched, so
    // those blocks can be few and large. A hook counts every byte.
    size_t least = job->hooks.alloc ? arena_size / BLOCKS_PER_ARENA : 4 * arena_size;
    least = min_u64(least, LARGEST_BLOCK);
    return take_block(job, align_up(max_u64(size + OVERHEAD, least), HUGE_PAGE), false);
}

void *arena_grow(Task *task, size_t size, size_t align) {
    if (size > SIZE_MAX / 4)
        task_out_of_memory(task);
    pthread_mutex_lock(&task->job->lock);
    FreeRange range = find_free_range(task->job, task->arena_size, size, align);
    pthread_mutex_unlock(&task->job->lock);
    if (!range.start)
        task_out_of_memory(task);
    task->arena_size += (size_t)(range.end - range.start);

    char *at = range.start + (-(uintptr_t)range.start & (align - 1));
    size_t left = (size_t)(range.end - at) - size;
    if (!split_allocations && left > (uintptr_t)task->free_end - (uintptr_t)task->free_at) {
        task->free_at = at + size;
        task->free_end = range.end;
    }
    return at;
}

char *arena_copy(Task *task, Str text) {
    char *copy = arena_alloc(task, text.size + 1, 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

void *arena_scratch(Task *task, size_t size) {
    if (!task->scratch || size > task->scratch_size) {
        // What is outgrown is lost, so beyond the present block it takes enough for most uses.
        size_t capacity = max_u64(size, task->scratch_size + task->scratch_size / 2);
        if (capacity >= (size_t)(task->free_end - task->free_at) && size > LARGE_SCRATCH / 16)
            capacity = max_u64(capacity, LARGE_SCRATCH);
        capacity = split_allocations ? size : capacity;
        task->scratch = arena_alloc(task, capacity, CACHE_LINE);
        task->scratch_size = capacity;
    }
    return task->scratch;
}

void arena_recycle(Job *job) {
    // What the last job did not take goes back, so a handle holds one job's memory at most.
    release_blocks(job, &job->spare_blocks);
    if (split_allocations || job->out_of_memory)
        release_blocks(job, &job->used_blocks);
    job->spare_blocks = job->used_blocks;
    job->used_blocks = NULL;
    job->shared_page = (FreeRange){0};
}

void arena_release(Job *job) {
    release_blocks(job, &job->spare_blocks);
    release_blocks(job, &job->used_blocks);
}
