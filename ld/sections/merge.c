// Pieces are numbered in input order and entered into one table without locks. Of equal pieces the
// table keeps the lowest number, so the first use leads whichever thread came first, and offsets
// are in order of first use.
#include "sections/merge.h"

#include "base/hash.h"
#include "sections/split.h"

enum { INDEX_BITS = 20, ID_BITS = 46, PIECES_PER_SPAN = 4096, BATCH = 16, LOOK_AHEAD = 24 };
enum { COST_PER_BYTE = 1, COST_PER_SPAN = 200 };
enum { MAX_GROUPS_OF_OUTPUT = 1000 }; // Each section searches them.

_Static_assert(MOST_BYTES_SPLIT_LATE <= 1 << INDEX_BITS, "such a section is one span");

// Most strings of a large link are repeats, so a table for all of them would be mostly fresh pages
// and cache misses. A sample says how many differ; if it misleads, long probes show that.
enum { SAMPLE_FROM = 2 << 20, SAMPLE_STEP = 16, MOST_PROBES = 256 };

// A slot holds a tag from the hash above the id of a piece. Once the leader is placed, it holds
// this bit, the leader's span and its offset in that span.
static const uint64_t placed_bit = (uint64_t)1 << 63;
static const uint64_t id_mask = ((uint64_t)1 << ID_BITS) - 1;

// Neighbouring pieces of one section: an item of each loop, and a part of the output.
typedef struct {
    Section *section;
    Piece *pieces; // Null until the section is cut.
    uint32_t count;
    uint32_t leader_count;
    uint32_t *leaders;          // Until they are placed, also those that led only for a while.
    _Atomic(void *) entered_in; // The table in which all its live pieces have their slots.
} Span;

typedef struct MergeGroup {
    Synthetic *parent;
    VEC(Span) spans;
    uint64_t size; // Of the spans.
    _Atomic uint64_t *slots;
    size_t slot_mask;
    bool is_sized_by_sample;
    atomic_bool is_crowded;
    uint64_t *offsets; // By span.
    bool has_gaps;     // SUBALIGN may change the parent's alignment later.
} MergeGroup;

static uint64_t cost_of(const MergeGroup *group) {
    return group->size * COST_PER_BYTE + group->spans.count * COST_PER_SPAN;
}

static Str piece_bytes(const Span *span, size_t index) {
    const Piece *piece = &span->pieces[index];
    return (Str){span->section->data + piece->offset, piece[1].offset - piece->offset};
}

// Never 0, which marks a free slot.
static uint64_t id_of(size_t span, size_t index) {
    return (span + 1) << INDEX_BITS | index;
}

static const Span *span_in(const MergeGroup *group, uint64_t slot) {
    return &group->spans.items[((slot & id_mask) >> INDEX_BITS) - 1];
}

static size_t index_in(uint64_t slot) {
    return slot & ((1 << INDEX_BITS) - 1);
}

static uint64_t read_slot(const MergeGroup *group, size_t position) {
    return atomic_load_explicit(&group->slots[position], memory_order_acquire);
}

static void place(MergeGroup *group, const Piece *leader, size_t span, uint64_t offset) {
    atomic_store_explicit(&group->slots[leader->output_offset],
                          placed_bit | span << 32 | (uint32_t)offset, memory_order_relaxed);
}

static void prefetch_slot(const MergeGroup *group, uint64_t position) {
    prefetch((const void *)&group->slots[position & group->slot_mask]);
}

// Leaves the piece's slot in its output_offset. Returns the slot if an earlier piece is equal, else
// 0.
static uint64_t insert(MergeGroup *group, Piece *piece, Str bytes, uint64_t hash, uint64_t id) {
    uint64_t mine = (hash >> 1 & ~id_mask) | id;
    for (size_t probes = 0; probes < MOST_PROBES || !group->is_sized_by_sample; probes++) {
        size_t position = (hash + probes) & group->slot_mask;
        piece->output_offset = (uint32_t)position;
        uint64_t slot = read_slot(group, position);
        if (!slot && atomic_compare_exchange_strong(&group->slots[position], &slot, mine))
            return 0;
        if ((slot ^ mine) > id_mask ||
            !str_equal(piece_bytes(span_in(group, slot), index_in(slot)), bytes))
            continue;
        while (mine < slot)
            if (atomic_compare_exchange_weak(&group->slots[position], &slot, mine))
                return 0;
        return slot;
    }
    group->is_crowded = true;
    return 0;
}

static Str bytes_from(const Span *span, size_t index) {
    uint32_t start = span->pieces[index].offset;
    return (Str){span->section->data + start, span->pieces[span->count].offset - start};
}

// Units that include the same headers have the same strings in the same order. So the pieces from
// `next` on are compared with those after the one in `slot`, and take their slots as far as they
// agree. Returns the first piece that is left.
static size_t follow_repeat(const MergeGroup *group, const Span *span, size_t next, uint64_t slot) {
    const Span *earlier = span_in(group, slot);
    if (span->section->flags & SHF_ALLOC || // Its pieces may be dead.
        atomic_load_explicit(&earlier->entered_in, memory_order_acquire) != group->slots)
        return next;
    const Piece *model = &earlier->pieces[index_in(slot) + 1];
    size_t end = span->pieces[next].offset +
                 str_common_start(bytes_from(span, next), bytes_from(earlier, index_in(slot) + 1));
    for (; next < span->count && span->pieces[next + 1].offset <= end; next++, model++)
        span->pieces[next].output_offset = model->output_offset;
    return next;
}

static void cut_span(Task *task, void *arg, size_t item) {
    Span *span = &((MergeGroup *)arg)->spans.items[item];
    if (span->pieces)
        return;
    split_late(task, span->section);
    span->pieces = span->section->pieces;
    span->count = span->section->piece_count;
}

static void insert_span(Task *task, void *arg, size_t item) {
    MergeGroup *group = arg;
    cut_span(task, group, item);
    Span *span = &group->spans.items[item];
    uint32_t *leaders = arena_scratch(task, (span->count + 1) * sizeof *leaders);
    size_t leader_count = 0;
    for (size_t first = 0; first < span->count && !group->is_crowded;) {
        size_t end = min_u64(first + BATCH, span->count);
        uint64_t hashes[BATCH], earlier = 0;
        for (size_t i = first; i < end; i++) {
            hashes[i - first] = hash_of(piece_bytes(span, i));
            prefetch_slot(group, hashes[i - first]);
        }
        for (size_t i = first; i < end; i++) {
            earlier = 0;
            if (span->pieces[i].output_offset == PIECE_DEAD)
                continue;
            earlier = insert(group, &span->pieces[i], piece_bytes(span, i), hashes[i - first],
                             id_of(item, i));
            leaders[leader_count] = (uint32_t)i;
            leader_count += !earlier;
        }
        first = earlier ? follow_repeat(group, span, end, earlier) : end;
    }
    span->leader_count = (uint32_t)leader_count;
    span->leaders =
        memcpy(RAW_ARRAY(task, uint32_t, leader_count), leaders, leader_count * sizeof *leaders);
    if (!group->is_crowded)
        atomic_store_explicit(&span->entered_in, group->slots, memory_order_release);
}

static void place_leaders(Task *task, void *arg, size_t item) {
    (void)task;
    MergeGroup *group = arg;
    Span *span = &group->spans.items[item];
    uint64_t align = section_align(&group->parent->section), size = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < span->leader_count; i++)
        prefetch(&span->pieces[span->leaders[i]]);
    for (size_t i = 0; i < span->leader_count; i++) {
        if (i + LOOK_AHEAD < span->leader_count)
            prefetch_slot(group, span->pieces[span->leaders[i + LOOK_AHEAD]].output_offset);
        const Piece *piece = &span->pieces[span->leaders[i]];
        Str bytes = piece_bytes(span, span->leaders[i]);
        if ((read_slot(group, piece->output_offset) & (id_mask | placed_bit)) !=
            id_of(item, span->leaders[i]))
            continue;
        span->leaders[count++] = span->leaders[i];
        place(group, piece, item, size);
        size += align_up(bytes.size, align);
    }
    span->leader_count = count;
    group->offsets[item] = size;
}

static void follow_leaders(Task *task, void *arg, size_t item) {
    (void)task;
    const MergeGroup *group = arg;
    const Span *span = &group->spans.items[item];
    for (Piece *piece = span->pieces; piece < span->pieces + span->count; piece++) {
        if (span->pieces + span->count - piece > LOOK_AHEAD)
            prefetch_slot(group, piece[LOOK_AHEAD].output_offset);
        if (piece->output_offset == PIECE_DEAD)
            continue;
        uint64_t slot = read_slot(group, piece->output_offset) & ~placed_bit;
        piece->output_offset = (uint32_t)(group->offsets[slot >> 32] + (uint32_t)slot);
    }
}

static void write_span(Task *task, const Link *link, const Synthetic *self, size_t part, char *to) {
    (void)task, (void)link;
    const MergeGroup *group = self->state;
    const Span *span = &group->spans.items[part];
    if (group->has_gaps)
        memset(to, 0, group->offsets[part + 1] - group->offsets[part]);
    for (size_t i = 0; i < span->leader_count; i++) {
        Str bytes = piece_bytes(span, span->leaders[i]);
        memcpy(to + span->pieces[span->leaders[i]].output_offset - group->offsets[part], bytes.data,
               bytes.size);
    }
}

// Each piece was rounded up to the alignment, but nothing follows the last.
static void trim_end(MergeGroup *group, uint64_t size) {
    size_t last = group->spans.count;
    while (last > 0 && group->spans.items[last - 1].leader_count == 0)
        last--;
    if (last == 0)
        return;
    const Span *span = &group->spans.items[last - 1];
    size_t final_size = piece_bytes(span, span->leaders[span->leader_count - 1]).size;
    size -= align_up(final_size, section_align(&group->parent->section)) - final_size;
    for (; last <= group->spans.count; last++)
        group->offsets[last] = size;
}

typedef struct {
    Str bytes;
    const Piece *piece;
} Leader;

// By reversed contents, falling, which puts each string right after those that end in it.
static int compare_tails(const void *left, const void *right) {
    Str a = ((const Leader *)left)->bytes, b = ((const Leader *)right)->bytes;
    for (size_t i = 1; i <= a.size && i <= b.size; i++)
        if (a.data[a.size - i] != b.data[b.size - i])
            return (uint8_t)b.data[b.size - i] - (uint8_t)a.data[a.size - i];
    return compare_u64(b.size, a.size);
}

// -O2: a string that ends another one shares its bytes.
static uint64_t share_tails(Task *task, MergeGroup *group, uint64_t unshared_size) {
    Section *section = &group->parent->section;
    VEC(Leader) leaders = {0};
    VEC_EACH (span, group->spans)
        for (size_t i = 0; i < span->leader_count; i++)
            VEC_PUSH(
                task, leaders,
                (Leader){piece_bytes(span, span->leaders[i]), &span->pieces[span->leaders[i]]});
    VEC_SORT(leaders, compare_tails);

    char *data = NEW_ARRAY(task, char, unshared_size);
    uint64_t align = section_align(section), size = 0;
    Str previous = {0};
    VEC_EACH (leader, leaders) {
        if (!str_ends_with(previous, leader->bytes) || (size - leader->bytes.size) % align) {
            previous = leader->bytes;
            size = align_up(size, align) + previous.size;
            memcpy(data + size - previous.size, previous.data, previous.size);
        }
        place(group, leader->piece, 0, size - leader->bytes.size);
    }
    section->data = data;
    return size;
}

static void make_table(Task *task, MergeGroup *group, size_t entries) {
    group->slot_mask = power_of_two_above(entries * 5 / 4 + 1) - 1;
    if (group->slot_mask >= PIECE_DEAD)
        diag_fail(task, "too-large", "%s has too many entries to merge",
                  group->parent->section.name);
    group->slots = parallel_zeroed(task, (group->slot_mask + 1) * sizeof *group->slots);
    group->is_crowded = false;
}

static void insert_sample(Task *task, void *arg, size_t item) {
    insert_span(task, arg, item * SAMPLE_STEP);
}

static void cut_sample(Task *task, void *arg, size_t item) {
    cut_span(task, arg, item * SAMPLE_STEP);
}

// Too many, as a rule, since the other spans repeat much of the sample.
static size_t estimate_distinct(Task *task, MergeGroup *group) {
    size_t spans = (group->spans.count + SAMPLE_STEP - 1) / SAMPLE_STEP;
    size_t pieces = 0, bytes = 0, distinct = 0;
    parallel_for(task, spans, cost_of(group) / SAMPLE_STEP, cut_sample, group);
    for (size_t i = 0; i < spans; i++) {
        pieces += group->spans.items[i * SAMPLE_STEP].count;
        bytes += bytes_from(&group->spans.items[i * SAMPLE_STEP], 0).size;
    }
    make_table(task, group, pieces);
    parallel_for(task, spans, cost_of(group) / SAMPLE_STEP, insert_sample, group);
    for (size_t i = 0; i <= group->slot_mask; i++)
        distinct += read_slot(group, i) != 0;
    // A sample of few bytes says little about the rest.
    return distinct * min_u64(group->size / bytes + 1, 2 * SAMPLE_STEP);
}

static size_t count_pieces(Task *task, MergeGroup *group) {
    size_t count = 0;
    parallel_for(task, group->spans.count, cost_of(group) / 4, cut_span, group);
    VEC_EACH (span, group->spans)
        count += span->count;
    return count;
}

static void insert_all(Task *task, MergeGroup *group) {
    for (bool by_sample = group->size >= SAMPLE_FROM;; by_sample = false) {
        make_table(task, group,
                   by_sample ? estimate_distinct(task, group) : count_pieces(task, group));
        group->is_sized_by_sample = by_sample;
        parallel_for(task, group->spans.count, cost_of(group), insert_span, group);
        if (!group->is_crowded)
            return;
    }
}

static void merge_group(Task *task, const Link *link, MergeGroup *group) {
    Synthetic *parent = group->parent;
    size_t spans = group->spans.count;
    uint64_t cost = cost_of(group);
    group->has_gaps = parent->section.align_log2;
    group->offsets = RAW_ARRAY(task, uint64_t, spans + 1);
    insert_all(task, group);
    parallel_for(task, spans, cost / 8, place_leaders, group);
    uint64_t size = sizes_to_offsets(group->offsets, spans, 0);
    if (size >= PIECE_DEAD)
        diag_fail(task, "too-large", "the merged entries of %s need 4 GiB or more",
                  parent->section.name);

    if (link->config->optimize.value >= 2 && parent->section.flags & SHF_STRINGS) {
        parent->section.size = share_tails(task, group, size);
    } else {
        trim_end(group, size);
        synthetic_set_parts(parent, write_span, group, group->offsets, spans);
    }
    parallel_for(task, spans, cost / 8, follow_leaders, group);
}

void merge_pieces(Task *task, Link *link) {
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
    group->size += section->size;
    if (!section->pieces)
        VEC_PUSH(task, group->spans, (Span){section});
    for (size_t first = 0; first < section->piece_count; first += PIECES_PER_SPAN)
        VEC_PUSH(task, group->spans,
                 (Span){section, section->pieces + first,
                        (uint32_t)min_u64(section->piece_count - first, PIECES_PER_SPAN)});
    if (group->spans.count >> (ID_BITS - INDEX_BITS))
        diag_fail(task, "too-large", "%s has too many entries to merge", parent->name);
}

void merge_group_members(Task *task, Link *link, OutputSection *output) {
    size_t first_group = link->merge_groups.count;
    VEC_EACH (step, output->steps) {
        SectionVec *members = &(*step)->members;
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
                diag_fail(task, "too-large",
                          "%s: more than %d kinds of section would be merged into %s",
                          section_label(task, section), MAX_GROUPS_OF_OUTPUT, output->name);
            if (at == link->merge_groups.count)
                members->items[kept++] = &new_group(task, link, section)->parent->section;
            join(task, link->merge_groups.items[at], section);
        }
        members->count = kept;
    }
}
