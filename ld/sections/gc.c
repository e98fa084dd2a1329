// --gc-sections: marks the sections that the roots reach through relocations.
//
// Marking goes in rounds. Each item of a round follows references from its own work list for a
// while and hands the rest to the next round, so one long chain cannot keep the other threads idle.
//
// A kernel's descriptor keeps its code. Notes, unwind records and debug sections keep no function.
#include "sections/gc.h"

#include "sections/descriptions.h"
#include "sections/frame_records.h"

enum { VISITS_PER_TURN = 512, SECTIONS_PER_ITEM = 32, COST_PER_VISIT = 300 };

// The sections of one name, which a reference to __start_NAME or __stop_NAME keeps.
typedef struct {
    SectionVec sections;
    atomic_bool is_reached;
} Bounded;

typedef struct {
    Link *link;
    Descriptions descriptions;
    StrMap bounded;                 // By name, under -z nostart-stop-gc.
    atomic_bool **group_is_reached; // By file ordinal, then by group.
    SectionVec frontier;
    SectionVec *leftovers; // By item.
} Collector;

typedef struct {
    Task *task;
    Collector *collector;
    SectionVec pending;
    const Section *from; // Null while roots are marked.
} Marker;

static void reach(Marker *marker, Section *section) {
    uint8_t expected = SECTION_UNREACHED;
    if (section_state(section) != SECTION_UNREACHED ||
        !atomic_compare_exchange_strong(&section->state, &expected, SECTION_LIVE))
        return;
    const Section **reached_from = marker->collector->link->reached_from;
    if (reached_from)
        reached_from[section->ordinal] = marker->from ? marker->from : section;

    if (section->reloc_count || section->group ||
        descriptions_first(marker->collector->descriptions, section))
        VEC_PUSH(marker->task, marker->pending, section);
}

static void keep_piece(const Section *section, size_t index) {
    atomic_store_explicit(&section_piece_marks(section)[index], true, memory_order_relaxed);
}

static void reach_whole(Marker *marker, Section *section) {
    for (size_t i = 0;
         section->kind == SECTION_MERGE && section->has_piece_marks && i < section->piece_count;
         i++)
        keep_piece(section, i);
    reach(marker, section);
}

static void reach_bounded(Marker *marker, const Symbol *symbol) {
    const char *name = text_after(symbol->name, "__start_");
    name = name ? name : text_after(symbol->name, "__stop_");
    Bounded *bounded = name ? strmap_get(&marker->collector->bounded, str_of(name)) : NULL;
    if (bounded && !atomic_exchange(&bounded->is_reached, true))
        VEC_EACH (section, bounded->sections)
            reach_whole(marker, *section);
}

static void reach_referent(Marker *marker, Referent referent, int64_t addend) {
    Section *section = referent.section;
    if (section) {
        uint64_t inside = referent.value + (referent.is_section ? (uint64_t)addend : 0);
        if (section->kind == SECTION_MERGE && section->has_piece_marks)
            keep_piece(section, (size_t)(section_piece_at(section, inside) - section->pieces));
        reach(marker, section);
    } else if (referent.global) {
        symbol_mark(referent.global, SYMBOL_USED);
        if (marker->collector->bounded.count)
            reach_bounded(marker, referent.global);
    }
}

static void reach_symbol(Marker *marker, Symbol *symbol) {
    reach_referent(marker, referent_of_global(symbol), 0);
}

static void visit(Marker *marker, const Section *section) {
    const InputFile *file = section->file;
    marker->from = section;
    for (size_t i = 0; section->flags & SHF_ALLOC && i < section->reloc_count; i++) {
        prefetch_targets(section, i);
        Reloc reloc = section_reloc(marker->task, section, i);
        reach_referent(marker, referent_of(file, reloc.symbol), reloc.addend);
    }
    Descriptions descriptions = marker->collector->descriptions;
    for (Section *description = descriptions_first(descriptions, section); description;
         description = descriptions.next[description->ordinal])
        reach(marker, description);
    if (!section->group ||
        atomic_exchange(&marker->collector->group_is_reached[file->ordinal][section->group - 1],
                        true))
        return;
    const Group *group = &file->groups[section->group - 1];
    for (size_t i = 0; i < group->member_count; i++) {
        Section *member = file_group_member(file, group, i);
        if (member)
            reach(marker, member);
    }
}

static void take_turn(Marker *marker, size_t item) {
    for (size_t visits = 0; marker->pending.count && visits < VISITS_PER_TURN; visits++)
        visit(marker, marker->pending.items[--marker->pending.count]);
    marker->collector->leftovers[item] = marker->pending;
}

// A CIE keeps its personality routine, and an FDE any table that it names beside its function.
static void reach_from_frames(Marker *marker, const Section *section) {
    for (size_t piece = 0, at = 0; piece < section->piece_count; piece++) {
        for (size_t end = frame_relocs_end(section, piece, at); at < end; at++) {
            Reloc reloc = section_reloc(marker->task, section, at);
            Referent referent = referent_of(section->file, reloc.symbol);
            const Section *target = referent.section;
            if (frame_is_cie(section, piece) || !target ||
                !(target->flags & (SHF_EXECINSTR | SHF_LINK_ORDER) || target->group))
                reach_referent(marker, referent, reloc.addend);
        }
    }
}

static bool is_root(const Section *section) {
    static const char *const stems[] = {".init",  ".fini",  ".jcr",
                                        ".ctors", ".dtors", ".init_array"};
    if (section->is_kept || section->flags & SHF_GNU_RETAIN)
        return true;
    if (section->flags & SHF_LINK_ORDER)
        return false;
    if (section->type == SHT_NOTE)
        return !section->group;
    if (section->type == SHT_INIT_ARRAY || section->type == SHT_FINI_ARRAY ||
        section->type == SHT_PREINIT_ARRAY)
        return true;
    for (size_t i = 0; !section->is_text && !section->is_debug && i < COUNT(stems); i++)
        if (section_name_has_stem(section->name, stems[i]))
            return true;
    return false;
}

static void presume_dead(Section *section) {
    if (section && section_is_live(section) && section->kind != SECTION_EH_FRAME)
        section_set_state(section, SECTION_UNREACHED);
}

// An unloaded section stays, unless it describes another or is in a group with a loaded one.
static void presume_file_dead(Task *task, void *arg, size_t item) {
    const Collector *collector = arg;
    const InputFile *file = collector->link->objects.items[item];
    for (Section *section = file->sections; section < file->sections + file->section_count;
         section++)
        if (section->flags & (SHF_ALLOC | SHF_LINK_ORDER))
            presume_dead(section);
    collector->group_is_reached[file->ordinal] = NEW_ARRAY(task, atomic_bool, file->group_count);
    for (const Group *group = file->groups; group < file->groups + file->group_count; group++) {
        bool is_loaded = false;
        for (size_t i = 0; group->is_kept && i < group->member_count && !is_loaded; i++) {
            const Section *member = file_group_member(file, group, i);
            is_loaded = member && member->flags & SHF_ALLOC;
        }
        for (size_t i = 0; is_loaded && i < group->member_count; i++)
            presume_dead(file_group_member(file, group, i));
    }
}

// A section that is live from the start is never visited, so its descriptions are roots. If it has
// been reached by now, that only saves a step.
static bool describes_live(const Section *section) {
    const Section *described = section_described(section);
    return described && section_is_live(described);
}

// Items are the section ranges, then the symbol ranges.
static void mark_roots(Task *task, void *arg, size_t item) {
    Marker marker = {task, arg};
    const Link *link = marker.collector->link;
    if (item < link->section_ranges.count) {
        RANGE_EACH_SECTION (section, &link->section_ranges.items[item]) {
            if (section_state(section) == SECTION_DISCARDED)
                continue;
            if (section->kind == SECTION_EH_FRAME)
                reach_from_frames(&marker, section);
            else if (is_root(section))
                reach_whole(&marker, section);
            else if (describes_live(section)) {
                marker.from = section_described(section);
                reach(&marker, section);
                marker.from = NULL;
            }
        }
    } else {
        VEC_EACH (symbol, link->listed[item - link->section_ranges.count])
            if (symbol_is_defined(*symbol) && symbol_has(*symbol, SYMBOL_EXPORTED))
                reach_symbol(&marker, *symbol);
    }
    take_turn(&marker, item);
}

static void mark_frontier(Task *task, void *arg, size_t item) {
    Marker marker = {task, arg};
    const SectionVec *frontier = &marker.collector->frontier;
    size_t first = item * SECTIONS_PER_ITEM;
    for (size_t i = first; i < min_u64(first + SECTIONS_PER_ITEM, frontier->count); i++)
        visit(&marker, frontier->items[i]);
    take_turn(&marker, item);
}

// Adds what the items left over to `next`.
static void run_round(Task *task, Collector *collector, size_t items, uint64_t cost, ItemFn *fn,
                      SectionVec *next) {
    collector->leftovers = NEW_ARRAY(task, SectionVec, items);
    // Who gets to a section first would depend on the threads.
    if (collector->link->reached_from)
        for (size_t i = 0; i < items; i++)
            fn(task, collector, i);
    else
        parallel_for(task, items, cost, fn, collector);
    for (size_t i = 0; i < items; i++)
        VEC_EACH (section, collector->leftovers[i])
            VEC_PUSH(task, *next, *section);
}

static void drain(Marker *marker) {
    Collector *collector = marker->collector;
    while (marker->pending.count) {
        collector->frontier = marker->pending;
        marker->pending = (SectionVec){0};
        size_t count = collector->frontier.count;
        run_round(marker->task, collector, (count + SECTIONS_PER_ITEM - 1) / SECTIONS_PER_ITEM,
                  count * COST_PER_VISIT, mark_frontier, &marker->pending);
    }
}

static void index_bounded_sections(Task *task, Collector *collector) {
    VEC_EACH (range, collector->link->section_ranges) {
        RANGE_EACH_SECTION (section, range) {
            if (!section_name_is_identifier(section->name))
                continue;
            void **bounded = strmap_slot(task, &collector->bounded, str_of(section->name));
            if (!*bounded)
                *bounded = NEW(task, Bounded);
            VEC_PUSH(task, ((Bounded *)*bounded)->sections, section);
        }
    }
}

static void collect_garbage(Task *task, Link *link, Descriptions descriptions) {
    Collector collector = {link, descriptions,
                           .group_is_reached = RAW_ARRAY(task, atomic_bool *, link->objects.count)};
    if (link->config->why_live.count)
        link->reached_from = NEW_ARRAY(task, const Section *, link->section_count);
    if (link->config->no_start_stop_gc)
        index_bounded_sections(task, &collector);
    parallel_for(task, link->objects.count, link->section_count * 10, presume_file_dead,
                 &collector);
    VEC_EACH (section, link->commons)
        presume_dead(*section);

    Marker marker = {task, &collector};
    VEC_EACH (symbol, link->roots)
        reach_symbol(&marker, *symbol);
    VEC_EACH (section, link->commons)
        if ((*section)->is_kept)
            reach(&marker, *section);
    run_round(task, &collector, link->section_ranges.count + link->symbol_ranges.count,
              link->section_count * 20 + link->loaded_reloc_count * 20, mark_roots,
              &marker.pending);
    drain(&marker);
}

void mark_live(Task *task, Link *link) {
    Descriptions descriptions = descriptions_index(task, link);
    if (link->config->gc_sections)
        collect_garbage(task, link, descriptions);
    descriptions_drop(task, link, descriptions);
}
