// Packs LDS variables. The one that most kernels share goes first, and each goes at the highest end
// so far among the kernels that reach it.
//
// The costly part is to know which kernels reach a variable. So variables are first put in groups
// that the same kernels must reach, as are all those behind one indirect call. Then the kernels are
// found for 64 groups at a time, as bits that are carried from the users up to the kernels. A batch
// visits only the callers of its users, so private variables cost next to nothing.
#include "amdgpu/lds_packing.h"

#include "base/strmap.h"

enum { BATCH = 64 };

// A kernel, and the groups of one batch that it reaches.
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

// Slots that the same kernels reach.
typedef struct {
    VEC(Slot *) slots;
    uint32_t first_slot;    // Its users stand for those of all.
    uint64_t align;         // The largest of a slot with a size.
    uint64_t dynamic_align; // The largest of one without; 0 if there is none.
    const ReachVec *reach;  // Of its batch.
    uint64_t bit;
    uint32_t kernel_count;
} Group;

typedef VEC(Group) GroupVec;

// Nodes of one class are reached by the same kernels. Each kernel is a class, and 0 is for none.
typedef struct {
    uint32_t *of; // By node.
    StrMap by_callers;
    IndexVec callers;
    uint32_t count;
} Classes;

static int compare_numbers(const void *left, const void *right) {
    return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

// What has callers of only one class belongs to that class. Otherwise the set of them makes a
// class.
static uint32_t classify(Task *task, Classes *classes, const Graph *callers, uint32_t node) {
    IndexVec *set = &classes->callers;
    set->count = 0;
    GRAPH_EACH_TARGET (caller, callers, node)
        if (classes->of[*caller])
            VEC_PUSH(task, *set, classes->of[*caller]);
    VEC_SORT(*set, compare_numbers);
    size_t count = 0;
    VEC_EACH (class, *set)
        if (!count || set->items[count - 1] != *class)
            set->items[count++] = *class;
    if (count < 2)
        return count ? set->items[0] : 0;
    Str key = {(const char *)set->items, count * sizeof *set->items};
    uint32_t *class = strmap_get(&classes->by_callers, key);
    if (!class) {
        *(class = NEW(task, uint32_t)) = ++classes->count;
        *strmap_slot(task, &classes->by_callers, (Str){arena_copy(task, key), key.size}) = class;
    }
    return *class;
}

static GroupVec find_groups(Task *task, const Packing *packing) {
    uint32_t node_count = packing->callers->node_count, slot_count = packing->users->node_count;
    Classes classes = {RAW_ARRAY(task, uint32_t, node_count)};
    for (uint32_t node = node_count; node-- > 0;)
        classes.of[node] = node >= node_count - packing->kernel_count
                               ? ++classes.count
                               : classify(task, &classes, packing->callers, node);
    GroupVec groups = {0};
    uint32_t *group_of =
        NEW_ARRAY(task, uint32_t, (size_t)classes.count + slot_count + 1); // Plus 1.
    for (uint32_t i = 0; i < slot_count; i++) {
        uint32_t class = classify(task, &classes, packing->users, i);
        if (!class)
            continue;
        if (!group_of[class]) {
            VEC_PUSH(task, groups, (Group){.first_slot = i});
            group_of[class] = (uint32_t)groups.count;
        }
        Group *group = &groups.items[group_of[class] - 1];
        Slot *slot = &packing->slots[i];
        uint64_t *align = slot->size ? &group->align : &group->dynamic_align;
        *align = max_u64(*align, slot->align);
        slot->is_reached = true;
        VEC_PUSH(task, group->slots, slot);
    }
    return groups;
}

static void add_to_region(Task *task, Sweep *sweep, uint32_t node) {
    if (!sweep->in_region[node])
        VEC_PUSH(task, sweep->region, node);
    sweep->in_region[node] = true;
}

static void find_region(Task *task, Sweep *sweep, const Group *groups, size_t count) {
    sweep->region.count = 0;
    for (size_t i = 0; i < count; i++) {
        GRAPH_EACH_TARGET (user, sweep->packing->users, groups[i].first_slot) {
            sweep->masks[*user] |= (uint64_t)1 << i;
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

static void find_kernels(Task *task, const Packing *packing, const GroupVec *groups) {
    size_t node_count = packing->callers->node_count;
    Sweep sweep = {packing, NEW_ARRAY(task, uint64_t, node_count),
                   NEW_ARRAY(task, uint32_t, node_count), NEW_ARRAY(task, bool, node_count)};
    for (size_t first = 0; first < groups->count; first += BATCH) {
        Group *batch = groups->items + first;
        size_t count = min_u64(BATCH, groups->count - first);
        find_region(task, &sweep, batch, count);
        ReachVec *reach = NEW(task, ReachVec);
        *reach = sweep_region(task, &sweep);
        for (size_t i = 0; i < count; i++) {
            batch[i].reach = reach;
            batch[i].bit = (uint64_t)1 << i;
        }
        VEC_EACH (it, *reach)
            for (uint64_t mask = it->mask; mask; mask &= mask - 1)
                batch[__builtin_ctzll(mask)].kernel_count++;
    }
}

// Among equals, falling alignment wastes the least.
static int compare_groups(const void *left, const void *right) {
    const Group *a = left, *b = right;
    if (a->kernel_count != b->kernel_count)
        return compare_u64(b->kernel_count, a->kernel_count);
    return a->align != b->align ? compare_u64(b->align, a->align)
                                : compare_u64(a->first_slot, b->first_slot);
}

static int compare_slots(const void *left, const void *right) {
    const Slot *a = *(Slot *const *)left, *b = *(Slot *const *)right;
    return a->align != b->align ? compare_u64(b->align, a->align) : (a > b) - (a < b);
}

static void place_static(Group *group, uint64_t *ends) {
    uint64_t end = 0;
    VEC_EACH (it, *group->reach)
        if (it->mask & group->bit)
            end = max_u64(end, ends[it->kernel]);
    VEC_SORT(group->slots, compare_slots);
    VEC_EACH (slot, group->slots) {
        if ((*slot)->size) {
            (*slot)->offset = align_up(end, (*slot)->align);
            end = (*slot)->offset + (*slot)->size;
        }
    }
    VEC_EACH (it, *group->reach)
        if (it->mask & group->bit)
            ends[it->kernel] = end;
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
static uint32_t tie_kernels(Tie *ties, const Group *group) {
    Tie *root = NULL;
    VEC_EACH (it, *group->reach) {
        if (!(it->mask & group->bit))
            continue;
        Tie *other = tie_root(ties, it->kernel);
        root = root ? root : other;
        root->end = max_u64(root->end, other->end);
        root->align = max_u64(root->align, max_u64(other->align, group->dynamic_align));
        other->parent = root->parent;
    }
    return root ? root->parent : 0;
}

// The runtime adds dynamic LDS at a kernel's size, and a variable has one offset. So all kernels
// that reach it, and all that share another with one of those, are padded to the same size.
static void place_dynamic(Task *task, const Packing *packing, const Group *groups, size_t count) {
    Tie *ties = RAW_ARRAY(task, Tie, packing->kernel_count);
    uint32_t *sets = RAW_ARRAY(task, uint32_t, count);
    for (uint32_t i = 0; i < packing->kernel_count; i++)
        ties[i] = (Tie){i, packing->ends[i], 1};
    for (size_t i = 0; i < count; i++)
        if (groups[i].dynamic_align)
            sets[i] = tie_kernels(ties, &groups[i]);
    for (uint32_t i = 0; i < packing->kernel_count; i++) {
        const Tie *root = tie_root(ties, i);
        packing->ends[i] = align_up(root->end, root->align);
    }
    for (size_t i = 0; i < count; i++)
        VEC_EACH (slot, groups[i].slots)
            if (!(*slot)->size)
                (*slot)->offset = packing->ends[sets[i]];
}

void pack_slots(Task *task, const Packing *packing) {
    GroupVec groups = find_groups(task, packing);
    find_kernels(task, packing, &groups);
    VEC_SORT(groups, compare_groups);
    VEC_EACH (group, groups)
        if (group->align)
            place_static(group, packing->ends);
    place_dynamic(task, packing, groups.items, groups.count);
}
