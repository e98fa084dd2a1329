// Parallel loops, which are the only way in which the linker uses threads.
#pragma once

#include "base/task.h"

enum { MAX_THREADS = 256 };

typedef void ItemFn(Task *task, void *arg, size_t item);

// Calls `fn` for each item below `count`, on several threads if `cost` is worth it. `cost` is a
// rough guess of the whole loop's time on one thread, in nanoseconds.
//
// An item writes only its own results, or sets flags atomically. Messages come out in item order.
// An item that fails does not stop the others; the caller unwinds when all are done.
void parallel_for(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg);

// The same, but threads take one item at a time, so that items end nearly in their order.
void parallel_in_order(Task *task, size_t count, uint64_t cost, ItemFn *fn, void *arg);

// Joins the workers. No thread may outlive an API call, or fork and dlclose would be unsafe.
void parallel_stop(Job *job);

// Zeroed arena memory. For a large table, the threads share the cost of touching its pages.
void *parallel_zeroed(Task *task, size_t size);
