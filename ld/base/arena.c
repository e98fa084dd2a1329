// The blocks behind the arenas. Touching a fresh page costs more than most of what a link does
// with it, so blocks start small, move to huge pages early, and are reused by the next job.
#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

struct Block {
    Block *next;
    size_t size; // With this header.
};

enum {
    FIRST_BLOCK = 120 << 10, // Holds a one-kernel link, and is below malloc's mmap threshold.
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 32 << 20,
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

// Huge pages need an aligned address, so this maps more than it needs and trims both ends.
static void *map_huge_pages(size_t size) {
    char *start =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t head = -(uintptr_t)start & (HUGE_PAGE - 1);
    if (head)
        munmap(start, head);
    munmap(start + head + size, HUGE_PAGE - head);
    madvise(start + head, size, MADV_HUGEPAGE);
    return start + head;
}

static Block *new_block(Job *job, size_t size) {
    Block *block = job->hooks.alloc       ? job->hooks.alloc(job->hooks.user, size)
                   : is_mapped(job, size) ? map_huge_pages(size)
                                          : malloc(size);
    if (block)
        block->size = size;
    return block;
}

static void release_blocks(Job *job, Block **list) {
    while (*list) {
        Block *block = *list;
        *list = block->next;
        if (job->hooks.alloc)
            job->hooks.release(job->hooks.user, block);
        else if (is_mapped(job, block->size))
            munmap(block, block->size);
        else
            free(block);
    }
}

static Block *take_best_spare(Job *job, size_t size) {
    Block **best = NULL;
    for (Block **at = &job->spare_blocks; *at; at = &(*at)->next)
        if ((*at)->size >= size && (!best || (*at)->size < (*best)->size))
            best = at;
    if (!best)
        return NULL;
    Block *block = *best;
    *best = block->next;
    return block;
}

static Block *take_block(Task *task, size_t size) {
    Job *job = task->job;
    pthread_mutex_lock(&job->lock);
    Block *block = take_best_spare(job, size);
    if (!block)
        block = new_block(job, size);
    if (block) {
        block->next = job->used_blocks;
        job->used_blocks = block;
    }
    pthread_mutex_unlock(&job->lock);
    if (!block)
        task_out_of_memory(task);
    return block;
}

static char *first_byte(Block *block, size_t align) {
    char *at = (char *)(block + 1);
    return at + (-(uintptr_t)at & (align - 1));
}

void *arena_grow(Task *task, size_t size, size_t align) {
    if (size > SIZE_MAX / 4)
        task_out_of_memory(task);
    if (split_allocations)
        return first_byte(take_block(task, sizeof(Block) + size + (align > 16 ? align : 0)), align);

    size_t wanted = max_u64(size + OVERHEAD, min_u64(task->arena_size, LARGEST_BLOCK));
    bool is_first = task->arena_size == 0 && wanted <= FIRST_BLOCK;
    Block *block = take_block(task, is_first ? FIRST_BLOCK : align_up(wanted, HUGE_PAGE));
    task->arena_size += block->size;

    char *at = first_byte(block, align);
    char *end = (char *)block + block->size;
    if ((size_t)(end - at) - size > (uintptr_t)task->free_end - (uintptr_t)task->free_at) {
        task->free_at = at + size;
        task->free_end = end;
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
        size_t capacity = split_allocations ? size : max_u64(size, 2 * task->scratch_size);
        task->scratch = arena_alloc(task, capacity, CACHE_LINE);
        task->scratch_size = capacity;
    }
    return task->scratch;
}

void arena_recycle(Job *job) {
    // What the last job did not take goes back, so a handle holds one job's memory at most.
    release_blocks(job, &job->spare_blocks);
    if (split_allocations)
        release_blocks(job, &job->used_blocks);
    job->spare_blocks = job->used_blocks;
    job->used_blocks = NULL;
}

void arena_release(Job *job) {
    release_blocks(job, &job->spare_blocks);
    release_blocks(job, &job->used_blocks);
}
