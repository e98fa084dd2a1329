// Scans each distinct function body once. Separate compilation repeats code: every unit brings its
// own copy of the device library, and a template gives the same instructions for many types.
#pragma once

#include "decode/function.h"

typedef struct ScanCache ScanCache;

// It remembers about `capacity` bodies at most.
ScanCache *scan_cache_new(Task *task, size_t capacity);

// As function_scan, but the offsets of Calls may be those of an equal function elsewhere. Threads
// may share the cache, and the result does not depend on which came first. `function` lists only
// its own relocations.
const FunctionNeeds *scan_cache_scan(Task *task, ScanCache *cache, Scanner *scanner,
                                     const FunctionCode *function);
