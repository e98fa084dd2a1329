// Keeps one copy of each string and constant, in the order of first use.
//
// Mergeable sections of one kind form a group, whose distinct pieces collect in a pool. Most pieces
// are repeats, and finding a repeat only reads the pool, so all threads do that at once, each for a
// batch of pieces. The pieces that a thread does not find are its batch's misses. Those are added
// to the pool strictly in input order: at once if it is their turn, and otherwise by whichever
// thread is free when that has come. A thread that searched an older state of the pool has more
// misses, but the result is the same.
#include "sections/merge.h"

#include "sections/merge_pool.h"
#include "sections/split.h"

enum { PIECES_PER_RANGE = 2048, BYTES_PER_BATCH = 32 << 10, BYTES_PER_RANGE_AT_LEAST = 256 };
enum { COST_PER_BYTE = 1, COST_PER_RANGE = 200 };
enum { LOOK_AHEAD = 12, BATCHES_PER_THREAD = 4 };
enum { MAX_GROUPS_OF_OUTPUT = 1000 }; // Each section searches them.

// A piece on its way into the pool.
typedef struct {
    Piece *piece;
    const char *bytes;
    uint32_t size, hash;
} Key;

// Pieces [first, end) of a section, and the bytes that they cover. A section that is not cut yet
// is one range, whose `end` comes with the cut.
typedef struct {
    Section *section;
    uint32_t first, end;
    uint32_t offset, size;
} PieceRange;

// Neighbouring ranges, which one thread searches for.
typedef struct {
    size_t first_range, range_count;
    uint64_t size;
    uint64_t weight; // The size, with each range counted as BYTES_PER_RANGE_AT_LEAST or more.
    Key *misses;
    size_t miss_count;
    Buffer room;            // For its misses, should they have to wait.
    atomic_bool is_waiting; // For its turn.
    atomic_bool is_added;
} Batch;

typedef struct MergeGroup {
    Synthetic *parent;
    VEC(PieceRange) ranges;
    VEC(Batch) batches;
    uint64_t input_size;

    _Alignas(CACHE_LINE) _Atomic(const PoolView *) view; // The latest.
    atomic_bool is_adding; // The thread that sets it owns the fields below.
    MergePool pool;
    size_t next_to_add; // A batch.
} MergeGroup;

static Str key_bytes(const Key *key) {
    return (Str){key->bytes, key->size};
}

static void publish_view(Task *task, MergeGroup *group) {
    PoolView *view = NEW(task, PoolView);
    *view = pool_view(&group->pool);
    group->view = view;
}

static void add_keys(Task *task, MergePool *pool, const Key *keys, size_t count) {
    pool_reserve(task, pool, count);
    for (size_t i = 0, fetched = 0; i < count; i++) {
        for (; fetched < min_u64(i + LOOK_AHEAD, count); fetched++)
            prefetch((const void *)&pool->slots[keys[fetched].hash & pool->slot_mask]);
        keys[i].piece->output_offset = pool_add(task, pool, key_bytes(&keys[i]), keys[i].hash);
    }
}

// Adds the misses of the batches whose turn has come, unless another thread is at it. Returns
// whether `own`, the batch that the caller has just searched for, was among them.
static bool add_misses(Task *task, MergeGroup *group, const Batch *own) {
    if (atomic_exchange(&group->is_adding, true))
        return false;
    size_t count_before = group->pool.count;
    bool has_added_own = false;
    for (; group->next_to_add < group->batches.count; group->next_to_add++) {
        Batch *batch = &group->batches.items[group->next_to_add];
        if (batch != own && !batch->is_waiting)
            break;
        add_keys(task, &group->pool, batch->misses, batch->miss_count);
        batch->is_added = true;
        has_added_own |= batch == own;
    }
    if (group->pool.count != count_before)
        publish_view(task, group);
    group->is_adding = false;
    return has_added_own;
}

// Moves the misses out of the thread's scratch buffer.
static void leave_waiting(Task *task, Batch *batch) {
    size_t size = batch->miss_count * sizeof(Key) + SHORT_PIECE;
    for (size_t i = 0; i < batch->miss_count; i++)
        size += batch->misses[i].size;
    VEC_RESERVE(task, batch->room, size);
    Key *kept = (Key *)batch->room.items;
    char *bytes = (char *)(kept + batch->miss_count);
    for (size_t i = 0; i < batch->miss_count; bytes += kept[i++].size) {
        kept[i] = batch->misses[i];
        kept[i].bytes = memcpy(bytes, kept[i].bytes, kept[i].size);
    }
    batch->misses = kept;
    batch->is_waiting = true;
}

// Copies the ranges one after the other, and cuts those that have no pieces yet. Copying is the
// quickest way to get them into the cache, and the only way for a section that is on disk.
static size_t load_ranges(Task *task, PieceRange *ranges, size_t count, char *to) {
    enum { AHEAD = 2, FIRST_BYTES = 8 * CACHE_LINE };
    size_t piece_count = 0;
    for (PieceRange *range = ranges; range < ranges + count; to += range++->size) {
        if (range + 2 * AHEAD < ranges + count)
            prefetch_range(range[2 * AHEAD].section, sizeof(Section));
        if (range + AHEAD < ranges + count && range[AHEAD].section->bytes_if_loaded)
            prefetch_range(range[AHEAD].section->bytes_if_loaded + range[AHEAD].offset,
                           min_u64(range[AHEAD].size, FIRST_BYTES));
        section_copy(task, range->section, range->offset, range->size, to);
        if (!range->section->pieces) {
            split_into_pieces(task, range->section, (Str){to, range->size});
            range->end = range->section->piece_count;
        }
        piece_count += range->end - range->first;
    }
    return piece_count;
}

// Leaves each piece's hash where its output offset will be. The table may be too large for the
// cache, so this also asks for the slots.
static void hash_range(PoolView view, const PieceRange *range, const char *bytes) {
    Piece *piece = range->section->pieces + range->first,
          *end = piece + (range->end - range->first);
    for (size_t size; piece < end; piece++, bytes += size) {
        size = piece[1].offset - piece->offset;
        uint32_t hash = piece->output_offset = pool_hash((Str){bytes, size});
        prefetch((const void *)&view.slots[hash & view.slot_mask]);
    }
}

// Lists the pieces that the pool lacks from `miss` on, and returns the end of that list.
static Key *find_range(PoolView view, const PieceRange *range, const char *bytes, Key *miss) {
    const Section *section = range->section;
    Piece *pieces = section->pieces;
    for (size_t i = range->first, end = range->end, size; i < end; i++, bytes += size) {
        size = pieces[i + 1].offset - pieces[i].offset;
        uint32_t hash = pieces[i].output_offset;
        if (!section_piece_is_used(section, i))
            pieces[i].output_offset = PIECE_DEAD;
        else if ((pieces[i].output_offset = pool_find(&view, (Str){bytes, size}, hash)) ==
                 PIECE_DEAD)
            *miss++ = (Key){&pieces[i], bytes, (uint32_t)size, hash};
    }
    return miss;
}

static void search_batch(Task *task, void *arg, size_t item) {
    MergeGroup *group = arg;
    Batch *batch = &group->batches.items[item];
    PieceRange *ranges = group->ranges.items + batch->first_range;
    size_t room = align_up(batch->size + SHORT_PIECE, _Alignof(Key));
    char *bytes = arena_scratch(task, room);
    size_t count = load_ranges(task, ranges, batch->range_count, bytes);
    // A scratch buffer that is outgrown stays readable, as all arena memory does.
    Key *end = batch->misses =
        (Key *)((char *)arena_scratch(task, room + count * sizeof(Key)) + room);
    PoolView view = *group->view;
    for (size_t i = 0, at = 0; i < batch->range_count; at += ranges[i++].size)
        hash_range(view, &ranges[i], bytes + at);
    view = *group->view;
    for (size_t i = 0, at = 0; i < batch->range_count; at += ranges[i++].size)
        end = find_range(view, &ranges[i], bytes + at, end);
    batch->miss_count = (size_t)(end - batch->misses);
    // Each batch hands its room on to one that comes well after it, which saves fresh memory.
    size_t distance = BATCHES_PER_THREAD * (size_t)task->job->threads;
    if (item >= distance && (batch - distance)->is_added)
        batch->room = (batch - distance)->room;
    if (!add_misses(task, group, batch))
        leave_waiting(task, batch);
}

// A string of the pool.
typedef struct {
    Str bytes;
    Piece *piece; // From its offset in the pool to the one that it has once tails are shared.
} Tail;

// By reversed contents, falling, which puts each string right after those that end in it.
static int compare_tails(const void *left, const void *right) {
    Str a = ((const Tail *)left)->bytes, b = ((const Tail *)right)->bytes;
    for (size_t i = 1; i <= a.size && i <= b.size; i++)
        if (a.data[a.size - i] != b.data[b.size - i])
            return (uint8_t)b.data[b.size - i] - (uint8_t)a.data[a.size - i];
    return compare_u64(b.size, a.size);
}

// -O2: a string that ends another one shares its bytes. Returns the new contents.
static Str share_tails(Task *task, const MergeGroup *group, Str strings) {
    const Section *parent = &group->parent->section;
    uint64_t align = section_align(parent), size = 0;
    size_t count = group->pool.count;
    Section moves = {.pieces = RAW_ARRAY(task, Piece, count), .piece_count = (uint32_t)count};
    Tail *tails = RAW_ARRAY(task, Tail, count);
    for (size_t i = 0, at = 0; i < count; at = align_up(at + tails[i++].bytes.size, align)) {
        moves.pieces[i].offset = (uint32_t)at;
        tails[i] = (Tail){first_string(str_skip(strings, at), parent->entsize), &moves.pieces[i]};
    }
    vec_sort(tails, count, sizeof *tails, compare_tails);

    char *shared = NEW_ARRAY(task, char, align_up(strings.size, align));
    Str previous = {0};
    for (const Tail *tail = tails; tail < tails + count; tail++) {
        if (!str_ends_with(previous, tail->bytes) || (size - tail->bytes.size) % align) {
            previous = tail->bytes;
            size = align_up(size, align) + previous.size;
            memcpy(shared + size - previous.size, previous.data, previous.size);
        }
        tail->piece->output_offset = (uint32_t)(size - tail->bytes.size);
    }
    VEC_EACH (range, group->ranges) {
        for (size_t i = range->first; i < range->end; i++) {
            uint32_t *offset = &range->section->pieces[i].output_offset;
            if (*offset != PIECE_DEAD)
                *offset = section_piece_at(&moves, *offset)->output_offset;
        }
    }
    return (Str){shared, size};
}

static void merge_group(Task *task, const Link *link, MergeGroup *group) {
    Section *parent = &group->parent->section;
    group->pool.section = parent;
    // Enough for most links, so that the pool seldom has to grow.
    VEC_RESERVE(task, group->pool.bytes, group->input_size / 4 + 1);
    pool_reserve(task, &group->pool, group->input_size / 320);
    publish_view(task, group);
    parallel_in_order(task, group->batches.count,
                      group->input_size * COST_PER_BYTE + group->ranges.count * COST_PER_RANGE,
                      search_batch, group);
    add_misses(task, group, NULL);

    Str bytes = buffer_str(&group->pool.bytes);
    if (link->config->optimize.value >= 2 && parent->flags & SHF_STRINGS)
        bytes = share_tails(task, group, bytes);
    section_set_bytes(parent, bytes.data, bytes.size);
}

void merge_strings(Task *task, Link *link) {
    VEC_EACH (group, link->merge_groups)
        merge_group(task, link, *group);
}

static uint32_t merge_flags(const Link *link, const Section *section) {
    return link->config->relocatable ? section->flags
                                     : section->flags & ~(uint32_t)(SHF_GROUP | SHF_GNU_RETAIN);
}

// Strings of different alignments stay apart, or all would be padded to the largest.
static bool belongs_to(const Link *link, const Section *section, const Section *parent) {
    return parent->flags == merge_flags(link, section) && parent->entsize == section->entsize &&
           (parent->align_log2 == section->align_log2 || !(section->flags & SHF_STRINGS));
}

static MergeGroup *new_group(Task *task, Link *link, const Section *first) {
    MergeGroup *group = NEW(task, MergeGroup);
    group->parent = link_new_section(task, link, first->name, first->type, merge_flags(link, first),
                                     section_align(first));
    group->parent->section.entsize = first->entsize;
    group->parent->section.output = first->output;
    group->parent->keep_if_empty = true;

    VEC_PUSH(task, link->merge_groups, group);
    return group;
}

static void add_range(Task *task, MergeGroup *group, PieceRange range) {
    size_t count = group->batches.count;
    if (!count || group->batches.items[count - 1].weight >= BYTES_PER_BATCH)
        VEC_PUSH(task, group->batches, (Batch){group->ranges.count});
    Batch *batch = &group->batches.items[group->batches.count - 1];
    batch->range_count++;
    batch->size += range.size;
    batch->weight += max_u64(range.size, BYTES_PER_RANGE_AT_LEAST);
    VEC_PUSH(task, group->ranges, range);
}

static void join(Task *task, MergeGroup *group, Section *section) {
    Section *parent = &group->parent->section;
    parent->align_log2 = (uint8_t)max_u64(parent->align_log2, section->align_log2);
    section->parent = parent;
    section->output = NULL;
    group->input_size += section->size;
    if (!section->pieces)
        add_range(task, group, (PieceRange){section, .size = (uint32_t)section->size});
    for (uint32_t first = 0, end; first < section->piece_count; first = end) {
        end = first + (uint32_t)min_u64(PIECES_PER_RANGE, section->piece_count - first);
        uint32_t offset = section->pieces[first].offset;
        add_range(task, group,
                  (PieceRange){section, first, end, offset, section->pieces[end].offset - offset});
    }
}

void merge_group_members(Task *task, Link *link, OutputSection *output) {
    size_t first_group = link->merge_groups.count;
    VEC_EACH (statement, output->statements) {
        SectionVec *members = &(*statement)->members;
        size_t kept = 0;
        for (size_t i = 0; i < members->count; i++) {
            Section *section = members->items[i];
            if (section->kind != SECTION_MERGE) {
                members->items[kept++] = section;
                continue;
            }
            size_t at = first_group;
            while (at < link->merge_groups.count &&
                   !belongs_to(link, section, &link->merge_groups.items[at]->parent->section))
                at++;
            if (at - first_group == MAX_GROUPS_OF_OUTPUT)
                diag_fail(task, MSG_TOO_LARGE,
                          "%s: more than %d kinds of section would be merged into %s",
                          section_label(task, section), MAX_GROUPS_OF_OUTPUT, output->name);
            if (at == link->merge_groups.count)
                members->items[kept++] = &new_group(task, link, section)->parent->section;
            join(task, link->merge_groups.items[at], section);
        }
        members->count = kept;
    }
}
