// A hash table without locks, from a function's bytes and the places of its relocations to its
// scan. A scan names what it calls by relocation, so it holds for an equal body with other callees.
#include "amdgpu/scan_cache.h"

#include "base/hash.h"

enum { MAX_PROBES = 16 };

typedef struct {
    uint64_t hash;
    FunctionCode code;
    FunctionNeeds needs;
} Body;

struct ScanCache {
    _Atomic(const Body *) *slots;
    size_t mask;
};

ScanCache *scan_cache_new(Task *task, size_t capacity) {
    ScanCache *cache = NEW(task, ScanCache);
    cache->mask = power_of_two_above(max_u64(capacity, MAX_PROBES)) - 1;
    cache->slots = NEW_ARRAY(task, _Atomic(const Body *), cache->mask + 1);
    return cache;
}

static Str bytes_of(const FunctionCode *function) {
    return (Str){function->code.data + function->entry, function->end - function->entry};
}

static bool is_same(const FunctionCode *a, const FunctionCode *b) {
    if (a->is_kernel != b->is_kernel || a->wave_size != b->wave_size || a->link != b->link ||
        a->has_flat_stack != b->has_flat_stack || a->relocation_count != b->relocation_count ||
        !str_equal(bytes_of(a), bytes_of(b)))
        return false;
    for (size_t i = 0; i < a->relocation_count; i++)
        if (a->relocations[i] - a->entry != b->relocations[i] - b->entry)
            return false;
    return true;
}

// An address without a relocation, or the place of a fault, depends on where the function lies.
static bool is_movable(const FunctionNeeds *needs) {
    VEC_EACH (call, needs->calls)
        if (!call->is_indirect && call->target.relocation == NO_RELOCATION)
            return false;
    VEC_EACH (address, needs->taken)
        if (address->relocation == NO_RELOCATION)
            return false;
    return !needs->fault;
}

const FunctionNeeds *scan_cache_scan(Task *task, ScanCache *cache, Scanner *scanner,
                                     const FunctionCode *function) {
    // Without a size, the bytes up to `end` may be far more than the function.
    uint64_t hash = function->is_sized ? hash_of(bytes_of(function)) : 0;
    _Atomic(const Body *) *free_slot = NULL;
    for (size_t i = 0; function->is_sized && !free_slot && i < MAX_PROBES; i++) {
        _Atomic(const Body *) *slot = &cache->slots[(hash + i) & cache->mask];
        const Body *body = atomic_load_explicit(slot, memory_order_acquire);
        if (!body)
            free_slot = slot;
        else if (body->hash == hash && is_same(&body->code, function))
            return &body->needs;
    }
    Body *body = NEW(task, Body);
    *body = (Body){hash, *function, function_scan(task, scanner, function)};
    if (free_slot && is_movable(&body->needs)) {
        uint64_t *relocations = RAW_ARRAY(task, uint64_t, function->relocation_count);
        for (size_t i = 0; i < function->relocation_count; i++)
            relocations[i] = function->relocations[i];
        body->code.relocations = relocations;
        atomic_store_explicit(free_slot, body, memory_order_release); // It may replace a rival.
    }
    return &body->needs;
}
