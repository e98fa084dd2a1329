// The blocks behind the arenas. Touching a fresh page costs more than most of what a link does
// with it, so blocks start small, move to huge pages early, and are reused by the next job.
#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

// Headers from before Linux 5.14 lack it. Such a kernel refuses it, and pages fault in as usual.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct Block {
    Block *next;
    size_t size; // With this header.
};

enum {
    FIRST_BLOCK = 120 << 10, // Holds a one-kernel link, and is below malloc's mmap threshold.
    ALWAYS_USED = 72 << 10,  // Of that, near enough.
    SMALL_PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    LEAST_SHARE = 64 << 10,
    LARGEST_SHARE = 768 << 10,
    LARGEST_BLOCK = 32 << 20,
    BLOCKS_PER_ARENA = 64, // From then on they grow with it.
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
static char *map_aligned(size_t size) {
    char *start =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t head = -(uintptr_t)start & (HUGE_PAGE - 1);
    if (head)
        munmap(start, head);
    munmap(start + head + size, HUGE_PAGE - head);
    return start + head;
}

// The first page is touched here, since threads that came to share it would each clear one.
static Block *map_block(size_t size) {
    char *start = map_aligned(size);
    if (!start)
        return NULL;
    madvise(start, size, MADV_HUGEPAGE);
    *(volatile char *)start = 0;
    return (Block *)start;
}

// Faulting the first block in page by page would take a tenth of a one-kernel command's time.
static Block *malloc_block(size_t size) {
    char *start = malloc(size);
    if (start && size == FIRST_BLOCK)
        madvise(start + (-(uintptr_t)start & (SMALL_PAGE - 1)), ALWAYS_USED, MADV_POPULATE_WRITE);
    return (Block *)start;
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
    for (Block **at = &job->spare_blocks; *at && !(best && (*best)->size == size);
         at = &(*at)->next)
        if ((*at)->size >= size && (!best || (*at)->size < (*best)->size))
            best = at;
    if (!best)
        return NULL;
    Block *block = *best;
    *best = block->next;
    return block;
}

// Called with the lock held, which it lets go of while the system clears pages.
static Block *new_block(Job *job, size_t size) {
    Block *block;
    if (is_mapped(job, size)) {
        pthread_mutex_unlock(&job->lock);
        block = map_block(size);
        pthread_mutex_lock(&job->lock);
    } else {
        block = job->hooks.alloc ? job->hooks.alloc(job->hooks.user, size) : malloc_block(size);
    }
    if (block)
        block->size = size;
    return block;
}

static Room take_block(Job *job, size_t size) {
    Block *block = take_best_spare(job, size);
    if (!block && !(block = new_block(job, size)))
        return (Room){0};
    block->next = job->used_blocks;
    job->used_blocks = block;
    return (Room){(char *)(block + 1), (char *)block + block->size};
}

// Clearing a huge page takes as long as a small link, so tasks that need little share one. Two
// that run out at once each take a page, and the rest of the first goes unused.
static Room share_page(Job *job, size_t size) {
    Room *shared = &job->shared_room;
    if ((uintptr_t)shared->end - (uintptr_t)shared->start < size)
        *shared = take_block(job, HUGE_PAGE);
    Room room = {shared->start, shared->start ? shared->start + size : NULL};
    shared->start = room.end;
    return room;
}

static Room find_room(Job *job, size_t arena_size, size_t size, size_t align) {
    if (split_allocations)
        return take_block(job, sizeof(Block) + size + (align > 16 ? align : 0));
    if (!job->used_blocks && size + OVERHEAD <= FIRST_BLOCK)
        return take_block(job, FIRST_BLOCK);
    if (arena_size < HUGE_PAGE && size <= LARGEST_SHARE)
        return share_page(job, align_up(max_u64(size + CACHE_LINE, LEAST_SHARE), CACHE_LINE));
    size_t least = min_u64(arena_size / BLOCKS_PER_ARENA, LARGEST_BLOCK);
    return take_block(job, align_up(max_u64(size + OVERHEAD, least), HUGE_PAGE));
}

void *arena_grow(Task *task, size_t size, size_t align) {
    if (size > SIZE_MAX / 4)
        task_out_of_memory(task);
    pthread_mutex_lock(&task->job->lock);
    Room room = find_room(task->job, task->arena_size, size, align);
    pthread_mutex_unlock(&task->job->lock);
    if (!room.start)
        task_out_of_memory(task);
    task->arena_size += (size_t)(room.end - room.start);

    char *at = room.start + (-(uintptr_t)room.start & (align - 1));
    size_t left = (size_t)(room.end - at) - size;
    if (!split_allocations && left > (uintptr_t)task->free_end - (uintptr_t)task->free_at) {
        task->free_at = at + size;
        task->free_end = room.end;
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
    job->shared_room = (Room){0};
}

void arena_release(Job *job) {
    release_blocks(job, &job->spare_blocks);
    release_blocks(job, &job->used_blocks);
}
