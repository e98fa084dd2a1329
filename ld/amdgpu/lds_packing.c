// Packs LDS variables. The one that most kernels share goes first, and each goes at the highest end
// so far among the kernels that reach it.
//
// The costly part is to know which kernels reach a variable. That is found for 64 variables at a
// time, as bits that are carried from their users up to the kernels. A batch visits only the
// callers of its users, so private variables cost next to nothing, and no walk is made for each
// kernel.
#include "amdgpu/lds_packing.h"

enum { BATCH = 64 };

// A kernel, and the slots of one batch that it reaches.
typedef struct {
    uint64_t mask;
    uint32_t kernel;
} Reach;

typedef VEC(Reach) ReachVec;

// The arrays are by node, and zero between batches.
typedef struct {
    const Packing *packing;
    uint64_t *masks;
    uint32_t *waiting; // Callees in the region that have yet to hand up their bits.
    bool *in_region;
    IndexVec region, ready;
} Sweep;

typedef struct {
    Slot *slot;
    const ReachVec *reach; // Of its batch.
    uint64_t bit;
    uint32_t kernel_count;
} Item;

static void add_to_region(Task *task, Sweep *sweep, uint32_t node) {
    if (!sweep->in_region[node])
        VEC_PUSH(task, sweep->region, node);
    sweep->in_region[node] = true;
}

static void find_region(Task *task, Sweep *sweep, size_t first, size_t end) {
    sweep->region.count = 0;
    for (size_t slot = first; slot < end; slot++) {
        GRAPH_EACH_TARGET (user, sweep->packing->users, slot) {
            sweep->masks[*user] |= (uint64_t)1 << (slot - first);
            add_to_region(task, sweep, *user);
        }
    }
    for (size_t i = 0; i < sweep->region.count; i++) {
        uint32_t node = sweep->region.items[i];
        GRAPH_EACH_TARGET (caller, sweep->packing->callers, node) {
            sweep->waiting[*caller]++;
            add_to_region(task, sweep, *caller);
        }
    }
}

static ReachVec sweep_region(Task *task, Sweep *sweep) {
    const Graph *callers = sweep->packing->callers;
    uint32_t first_kernel = callers->node_count - sweep->packing->kernel_count;
    ReachVec reach = {0};
    VEC_EACH (node, sweep->region)
        if (!sweep->waiting[*node])
            VEC_PUSH(task, sweep->ready, *node);
    while (sweep->ready.count) {
        uint32_t node = sweep->ready.items[--sweep->ready.count];
        if (node >= first_kernel)
            VEC_PUSH(task, reach, (Reach){sweep->masks[node], node - first_kernel});
        GRAPH_EACH_TARGET (caller, callers, node) {
            sweep->masks[*caller] |= sweep->masks[node];
            if (--sweep->waiting[*caller] == 0)
                VEC_PUSH(task, sweep->ready, *caller);
        }
        sweep->masks[node] = 0;
        sweep->in_region[node] = false;
    }
    return reach;
}

static Item *find_kernels(Task *task, const Packing *packing) {
    size_t node_count = packing->callers->node_count, slot_count = packing->users->node_count;
    Sweep sweep = {packing, NEW_ARRAY(task, uint64_t, node_count),
                   NEW_ARRAY(task, uint32_t, node_count), NEW_ARRAY(task, bool, node_count)};
    Item *items = RAW_ARRAY(task, Item, slot_count);
    for (size_t first = 0; first < slot_count; first += BATCH) {
        size_t end = min_u64(first + BATCH, slot_count);
        find_region(task, &sweep, first, end);
        ReachVec *reach = NEW(task, ReachVec);
        *reach = sweep_region(task, &sweep);
        for (size_t slot = first; slot < end; slot++)
            items[slot] = (Item){&packing->slots[slot], reach, (uint64_t)1 << (slot - first)};
        VEC_EACH (it, *reach)
            for (uint64_t mask = it->mask; mask; mask &= mask - 1)
                items[first + (size_t)__builtin_ctzll(mask)].kernel_count++;
    }
    return items;
}

// Among equals, falling alignment wastes the least.
static int compare_items(const void *left, const void *right) {
    const Item *a = left, *b = right;
    if (a->kernel_count != b->kernel_count)
        return compare_u64(b->kernel_count, a->kernel_count);
    if (a->slot->align != b->slot->align)
        return compare_u64(b->slot->align, a->slot->align);
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static void place_static(const Item *item, uint64_t *ends) {
    Slot *slot = item->slot;
    uint64_t start = 0;
    VEC_EACH (it, *item->reach)
        if (it->mask & item->bit)
            start = max_u64(start, ends[it->kernel]);
    slot->offset = align_up(start, slot->align);
    VEC_EACH (it, *item->reach)
        if (it->mask & item->bit)
            ends[it->kernel] = slot->offset + slot->size;
}

// A set of kernels that must end at the same offset, and the dynamic slots that tie them.
typedef struct {
    uint32_t parent;
    uint64_t end, align;
} Tie;

static Tie *tie_root(Tie *ties, uint32_t index) {
    while (ties[index].parent != index)
        index = ties[index].parent = ties[ties[index].parent].parent;
    return &ties[index];
}

// Returns the set.
static uint32_t tie_kernels(Tie *ties, const Item *item) {
    Tie *root = NULL;
    VEC_EACH (it, *item->reach) {
        if (!(it->mask & item->bit))
            continue;
        Tie *other = tie_root(ties, it->kernel);
        root = root ? root : other;
        root->end = max_u64(root->end, other->end);
        root->align = max_u64(root->align, max_u64(other->align, item->slot->align));
        other->parent = root->parent;
    }
    return root ? root->parent : 0;
}

// The runtime adds dynamic LDS at a kernel's size, and a variable has one offset. So all kernels
// that reach it, and all that share another with one of those, are padded to the same size.
static void place_dynamic(Task *task, const Packing *packing, const Item *items, size_t count) {
    Tie *ties = RAW_ARRAY(task, Tie, packing->kernel_count);
    uint32_t *sets = RAW_ARRAY(task, uint32_t, count);
    for (uint32_t i = 0; i < packing->kernel_count; i++)
        ties[i] = (Tie){i, packing->ends[i], 1};
    for (size_t i = 0; i < count; i++)
        if (!items[i].slot->size)
            sets[i] = tie_kernels(ties, &items[i]);
    for (uint32_t i = 0; i < packing->kernel_count; i++) {
        const Tie *root = tie_root(ties, i);
        packing->ends[i] = align_up(root->end, root->align);
    }
    for (size_t i = 0; i < count; i++)
        if (!items[i].slot->size)
            items[i].slot->offset = packing->ends[sets[i]];
}

void pack_slots(Task *task, const Packing *packing) {
    Item *items = find_kernels(task, packing);
    vec_sort(items, packing->users->node_count, sizeof *items, compare_items);
    size_t count = 0;
    for (; count < packing->users->node_count && items[count].kernel_count; count++) {
        items[count].slot->is_reached = true;
        if (items[count].slot->size)
            place_static(&items[count], packing->ends);
    }
    place_dynamic(task, packing, items, count);
}
