// Each task allocates from its own arena, by moving a pointer. Nothing is freed singly: memory
// lives until the job is reset. Running out of it unwinds the task, so no result is ever null.
#pragma once

#include "base/str.h"
#include "base/task.h"

#define NEW(task, Type) NEW_ARRAY(task, Type, 1)
#define NEW_ARRAY(task, Type, count)                                                               \
    ((Type *)arena_zeroed(task, count, sizeof(Type), _Alignof(Type)))
// For arrays that the caller fills completely.
#define RAW_ARRAY(task, Type, count)                                                               \
    ((Type *)arena_array(task, count, sizeof(Type), _Alignof(Type)))

void *arena_grow(Task *task, size_t size, size_t align);

// Never null, even for size 0. `align` is at most CACHE_LINE.
static inline void *arena_alloc(Task *task, size_t size, size_t align) {
    size_t padding = -(uintptr_t)task->free_at & (align - 1);
    size_t room = (uintptr_t)task->free_end - (uintptr_t)task->free_at;
    if (size >= room || padding > room - size)
        return arena_grow(task, size, align);
    char *at = task->free_at + padding;
    task->free_at = at + size;
    return at;
}

static inline void *arena_array(Task *task, size_t count, size_t size, size_t align) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        task_out_of_memory(task);
    return arena_alloc(task, total, align);
}

static inline void *arena_zeroed(Task *task, size_t count, size_t size, size_t align) {
    return memset(arena_array(task, count, size, align), 0, count * size);
}

// A NUL-terminated copy.
char *arena_copy(Task *task, Str text);

// The task's one reusable buffer, valid until the next call on the same task.
void *arena_scratch(Task *task, size_t size);

// For task.c: end all allocations, keeping the blocks or giving them back.
void arena_recycle(Job *job);
void arena_release(Job *job);
