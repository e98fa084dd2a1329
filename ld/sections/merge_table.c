// Pieces are numbered in input order and entered without locks. Of equal pieces the table keeps the
// lowest number, so the first use leads whichever thread came first.
#include "sections/merge_table.h"

#include "base/hash.h"
#include "sections/split.h"

enum { BATCH = 16 }; // Lookups whose cache misses overlap.

// Most strings of a large link are repeats, so a table for all of them would be mostly fresh pages
// and cache misses. A sample says how many differ; if it misleads, long probes show that.
enum { SAMPLE_FROM = 2 << 20, SAMPLE_STEP = 16, MOST_PROBES = 256 };

_Static_assert(MOST_BYTES_SPLIT_LATE <= 1 << INDEX_BITS, "such a section is one span");

static const Span *span_in(const MergeGroup *group, uint64_t slot) {
    return &group->spans.items[((slot & id_mask) >> INDEX_BITS) - 1];
}

static size_t index_in(uint64_t slot) {
    return slot & ((1 << INDEX_BITS) - 1);
}

// Returns the slot's contents if an earlier piece is equal, else 0.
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
    return (Str){section_piece_bytes(span->section, span->pieces).data,
                 span->pieces[span->count].offset - start};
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

static void make_table(Task *task, MergeGroup *group, size_t entries) {
    group->slot_mask = power_of_two_above(entries * 5 / 4 + 1) - 1;
    if (group->slot_mask >= PIECE_DEAD)
        diag_fail(task, MSG_TOO_LARGE, "%s has too many entries to merge",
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

void merge_table_fill(Task *task, MergeGroup *group) {
    for (bool by_sample = group->size >= SAMPLE_FROM;; by_sample = false) {
        make_table(task, group,
                   by_sample ? estimate_distinct(task, group) : count_pieces(task, group));
        group->is_sized_by_sample = by_sample;
        parallel_for(task, group->spans.count, cost_of(group), insert_span, group);
        if (!group->is_crowded)
            return;
    }
}
