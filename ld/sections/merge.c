// Mergeable sections join groups, the table finds the leader of each set of equal pieces, and the
// leaders are placed in order of first use.
#include "sections/merge.h"

#include "sections/merge_table.h"

enum { PIECES_PER_SPAN = 4096, LOOK_AHEAD = 24 };
enum { MAX_GROUPS_OF_OUTPUT = 1000 }; // Each section searches them.

static void place(MergeGroup *group, const Piece *leader, size_t span, uint64_t offset) {
    atomic_store_explicit(&group->slots[leader->output_offset],
                          placed_bit | span << 32 | (uint32_t)offset, memory_order_relaxed);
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
    section_set_bytes(section, data, size);
    return size;
}

static void merge_group(Task *task, const Link *link, MergeGroup *group) {
    Synthetic *parent = group->parent;
    size_t spans = group->spans.count;
    uint64_t cost = cost_of(group);
    group->has_gaps = parent->section.align_log2;
    group->offsets = RAW_ARRAY(task, uint64_t, spans + 1);
    merge_table_fill(task, group);
    parallel_for(task, spans, cost / 8, place_leaders, group);
    uint64_t size = sizes_to_offsets(group->offsets, spans, 0);
    if (size >= PIECE_DEAD)
        diag_fail(task, MSG_TOO_LARGE, "the merged entries of %s need 4 GiB or more",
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
        diag_fail(task, MSG_TOO_LARGE, "%s has too many entries to merge", parent->name);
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
