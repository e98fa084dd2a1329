// Keeps one copy of each string and constant, in the order of first use.
//
// Mergeable sections of one kind form a group, whose distinct pieces collect in a pool. Most pieces
// are repeats, and finding a repeat only reads the pool, so all threads do that at once, each for a
// range of pieces. The pieces that a thread does not find are its range's misses. Those are added
// to the pool strictly in input order, by whichever thread is free when their turn has come. A
// thread that searched an older state of the pool has more misses, but the result is the same.
#include "sections/merge.h"

#include "sections/merge_pool.h"
#include "sections/split.h"

enum { PIECES_PER_RANGE = 4096, COST_PER_BYTE = 1, COST_PER_RANGE = 200 };
enum { LOOK_AHEAD = 12 };
enum { MAX_GROUPS_OF_OUTPUT = 1000 }; // Each section searches them.

typedef struct {
    uint32_t piece, hash;
} Miss;

// Pieces [first, end) of a section, or as many of them as it has.
typedef struct {
    Section *section;
    uint32_t first, end;
    Miss *misses;
    uint32_t miss_count;
    atomic_bool is_searched;
} PieceRange;

typedef struct MergeGroup {
    Synthetic *parent;
    VEC(PieceRange) ranges;
    uint64_t input_size;

    _Atomic(const PoolView *) view; // The latest.
    atomic_bool is_adding;          // The thread that sets it owns the fields below.
    MergePool pool;
    size_t next_to_add; // A range.
} MergeGroup;

static void publish_view(Task *task, MergeGroup *group) {
    PoolView *view = NEW(task, PoolView);
    *view = pool_view(&group->pool);
    group->view = view;
}

// The range may have waited long for its turn, so its strings and slots are fetched again.
static void add_range(Task *task, MergePool *pool, const PieceRange *range) {
    const Section *section = range->section;
    const Miss *misses = range->misses;
    pool_reserve(task, pool, range->miss_count);
    for (size_t i = 0, fetched = 0; i < range->miss_count; i++) {
        for (; fetched < min_u64(i + LOOK_AHEAD, range->miss_count); fetched++) {
            prefetch((const void *)&pool->slots[misses[fetched].hash & pool->slot_mask]);
            prefetch_str(section_piece_bytes(section, &section->pieces[misses[fetched].piece]));
        }
        Piece *piece = &section->pieces[misses[i].piece];
        piece->output_offset =
            pool_add(task, pool, section_piece_bytes(section, piece), misses[i].hash);
    }
}

// Does nothing if another thread is at it.
static void add_misses(Task *task, MergeGroup *group) {
    if (atomic_exchange(&group->is_adding, true))
        return;
    size_t count_before = group->pool.count;
    for (; group->next_to_add < group->ranges.count; group->next_to_add++) {
        const PieceRange *range = &group->ranges.items[group->next_to_add];
        if (!range->is_searched)
            break;
        add_range(task, &group->pool, range);
    }
    if (group->pool.count != count_before)
        publish_view(task, group);
    group->is_adding = false;
}

static Str bytes_from(Task *task, const PieceRange *range) {
    Str bytes = section_bytes(task, range->section);
    return range->first ? str_skip(bytes, range->section->pieces[range->first].offset) : bytes;
}

static void search_range(Task *task, void *arg, size_t item) {
    MergeGroup *group = arg;
    PieceRange *range = &group->ranges.items[item];
    Section *section = range->section;
    if (item + 2 < group->ranges.count)
        prefetch_range(range[2].section, sizeof *section);
    if (!section->pieces)
        split_into_pieces(task, section);
    uint32_t end = (uint32_t)min_u64(range->end, section->piece_count), count = 0;
    Miss *misses = arena_scratch(task, (end - range->first) * sizeof *misses);
    const PoolView view = *group->view;
    // The table is too large for the cache, so all hashes come first and tell which slots to fetch.
    // Meanwhile the bytes of the next range are fetched, at the same pace.
    Str next = item + 1 < group->ranges.count ? bytes_from(task, range + 1) : STR("");
    uint32_t start = section->pieces[range->first].offset;
    for (uint32_t i = range->first; i < end; i++) {
        const Piece *piece = &section->pieces[i];
        prefetch(next.data + min_u64(piece->offset - start, next.size));
        prefetch(next.data + min_u64(piece->offset - start + CACHE_LINE, next.size));
        if (!section_piece_is_used(section, i))
            continue;
        uint32_t hash = pool_hash(section_piece_bytes(section, piece));
        prefetch((const void *)&view.slots[hash & view.slot_mask]);
        misses[count++] = (Miss){i, hash};
    }
    const Miss *last = misses + count;
    count = 0;
    for (const Miss *miss = misses; miss < last; miss++) {
        Piece *piece = &section->pieces[miss->piece];
        piece->output_offset = pool_find(&view, section_piece_bytes(section, piece), miss->hash);
        if (piece->output_offset == PIECE_DEAD)
            misses[count++] = *miss;
    }
    range->misses = memcpy(RAW_ARRAY(task, Miss, count), misses, count * sizeof *misses);
    range->miss_count = count;
    range->is_searched = true;
    if (count)
        add_misses(task, group);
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
        for (size_t i = range->first; i < min_u64(range->end, range->section->piece_count); i++) {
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
    parallel_for(task, group->ranges.count,
                 group->input_size * COST_PER_BYTE + group->ranges.count * COST_PER_RANGE,
                 search_range, group);
    add_misses(task, group);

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

static void join(Task *task, MergeGroup *group, Section *section) {
    Section *parent = &group->parent->section;
    parent->align_log2 = (uint8_t)max_u64(parent->align_log2, section->align_log2);
    section->parent = parent;
    section->output = NULL;
    group->input_size += section->size;
    if (!section->pieces)
        VEC_PUSH(task, group->ranges, (PieceRange){section, 0, UINT32_MAX});
    for (uint64_t first = 0; first < section->piece_count; first += PIECES_PER_RANGE)
        VEC_PUSH(task, group->ranges,
                 (PieceRange){section, (uint32_t)first,
                              (uint32_t)min_u64(first + PIECES_PER_RANGE, UINT32_MAX)});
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
