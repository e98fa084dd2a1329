// Finds a function's relocations by binary search. A section is checked, and if need be sorted,
// when it is first asked for. Two threads may both do that, with the same result.
#include "amdgpu/reloc_order.h"

static const uint32_t already_sorted;

typedef struct {
    uint64_t offset;
    uint32_t index;
} RelocPlace;

static int compare_places(const void *left, const void *right) {
    const RelocPlace *a = left, *b = right;
    return a->offset != b->offset ? compare_u64(a->offset, b->offset)
                                  : compare_u64(a->index, b->index);
}

static const uint32_t *find_order(Task *task, const Section *section) {
    uint32_t count = section->reloc_count, sorted = 1;
    while (sorted < count && section_raw_reloc(section, sorted - 1)->r_offset <=
                                 section_raw_reloc(section, sorted)->r_offset)
        sorted++;
    if (sorted >= count)
        return &already_sorted;
    RelocPlace *places = RAW_ARRAY(task, RelocPlace, count);
    for (uint32_t i = 0; i < count; i++)
        places[i] = (RelocPlace){section_raw_reloc(section, i)->r_offset, i};
    vec_sort(places, count, sizeof *places, compare_places);
    uint32_t *order = RAW_ARRAY(task, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = places[i].index;
    return order;
}

static uint32_t count_before(const RelocRange *whole, uint64_t offset) {
    uint32_t low = 0, high = whole->end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (section_raw_reloc(whole->section, reloc_range_at(whole, middle))->r_offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

RelocRange reloc_range(Task *task, RelocOrders *orders, const Section *section, uint64_t start,
                       uint64_t end) {
    if (!section->reloc_count)
        return (RelocRange){section};
    const uint32_t *order = atomic_load_explicit(&orders[section->ordinal], memory_order_acquire);
    if (!order) {
        order = find_order(task, section);
        atomic_store_explicit(&orders[section->ordinal], order, memory_order_release);
    }
    RelocRange whole = {section, order == &already_sorted ? NULL : order, 0, section->reloc_count};
    return (RelocRange){section, whole.order, start ? count_before(&whole, start) : 0,
                        end < section->size ? count_before(&whole, end) : whole.end};
}
