// Sorts the input sections within each output section. Every sort is stable, so a secondary order
// is simply applied first.
#include "layout/sort.h"

#include "base/number.h"
#include "layout/passes.h"
#include "layout/symbol_order.h"

enum { DEFAULT_PRIORITY = 65536 };

typedef struct {
    Section *section;
    const char *name; // Null when sorting by number.
    int64_t number;
    size_t position;
} Keyed;

typedef int64_t NumberFn(const Section *section, const void *arg);

static int compare_keyed(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    int order =
        a->name ? strcmp(a->name, b->name) : (a->number > b->number) - (a->number < b->number);
    return order ? order : compare_u64(a->position, b->position);
}

// By name if `number` is null. Returns whether anything moved.
static bool sort_by(Task *task, SectionVec *members, NumberFn *number, const void *arg) {
    if (members->count < 2)
        return false;
    Keyed *keyed = arena_scratch(task, members->count * sizeof *keyed);
    bool is_sorted = true;
    for (size_t i = 0; i < members->count; i++) {
        Section *section = members->items[i];
        keyed[i] =
            (Keyed){section, number ? NULL : section->name, number ? number(section, arg) : 0, i};
        is_sorted = is_sorted && (i == 0 || compare_keyed(&keyed[i - 1], &keyed[i]) < 0);
    }
    if (is_sorted)
        return false;
    vec_sort(keyed, members->count, sizeof *keyed, compare_keyed);
    for (size_t i = 0; i < members->count; i++)
        members->items[i] = keyed[i].section;
    return true;
}

static int64_t falling_alignment(const Section *section, const void *arg) {
    (void)arg;
    return -section->align_log2;
}

// .ctors and .dtors run backwards, so their numbers count down.
static int64_t priority(const Section *section, const void *arg) {
    (void)arg;
    const char *dot = strrchr(section->name, '.');
    uint64_t number;
    if (!dot || !number_parse(str_of(dot + 1), 10, &number) || number > INT32_MAX)
        return DEFAULT_PRIORITY;
    bool is_backwards = dot - section->name == 6 && (text_after(section->name, ".ctors") ||
                                                     text_after(section->name, ".dtors"));
    return is_backwards ? DEFAULT_PRIORITY - 1 - (int64_t)number : (int64_t)number;
}

static int64_t falling_priority(const Section *section, const void *arg) {
    return -priority(section, arg);
}

static void reverse(SectionVec *members) {
    for (size_t low = 0, high = members->count; low + 1 < high; low++, high--) {
        Section *section = members->items[low];
        members->items[low] = members->items[high - 1];
        members->items[high - 1] = section;
    }
}

static void sort_by_key(Task *task, SectionVec *members, SortKey key) {
    static NumberFn *const numbers[] = {[SORT_ALIGNMENT] = falling_alignment,
                                        [SORT_PRIORITY] = priority};
    if (key == SORT_REVERSE)
        reverse(members);
    else if (key != SORT_DEFAULT && key != SORT_NONE)
        sort_by(task, members, numbers[key], NULL);
}

static void sort_by_rules(Task *task, const Link *link) {
    const Statement *done = NULL;
    VEC_EACH (match, link->layout.matches) {
        const SectionPattern *pattern = match->pattern;
        if (match->statement == done || pattern->outer_sort == SORT_NONE)
            continue;
        done = match->statement;
        sort_by_key(task, &match->statement->members,
                    pattern->inner_sort == SORT_DEFAULT ? link->config->sort_section
                                                        : pattern->inner_sort);
        sort_by_key(task, &match->statement->members, pattern->outer_sort);
    }
}

static int64_t falling_rank(const Section *section, const void *arg) {
    _Atomic uint32_t *const *ranks = arg;
    return -(int64_t)(*ranks)[section->ordinal];
}

static NumberFn *default_order(const Link *link, const char *name) {
    if (link->script.has_sections)
        return NULL;
    if (text_equal(name, ".init_array") || text_equal(name, ".fini_array"))
        return priority;
    return text_equal(name, ".ctors") || text_equal(name, ".dtors") ? falling_priority : NULL;
}

void sort_members(Task *task, Link *link) {
    sort_by_rules(task, link);
    if (link->config->relocatable)
        return;
    _Atomic uint32_t *ranks = link->symbol_order ? symbol_order_ranks(task, link) : NULL;
    VEC_EACH (top, link->layout.statements) {
        OutputSection *output = (*top)->output;
        if (!output)
            continue;
        VEC_EACH (statement, output->statements) {
            // Code in .init and .fini runs straight through from one member to the next.
            if ((*statement)->members.count < 2 || text_equal(output->name, ".init") ||
                text_equal(output->name, ".fini"))
                continue;
            NumberFn *by_default = default_order(link, output->name);
            if (ranks)
                sort_by(task, &(*statement)->members, falling_rank, &ranks);
            if (by_default)
                sort_by(task, &(*statement)->members, by_default, NULL);
        }
    }
}

static int64_t described_position(const Section *section, const void *arg) {
    (void)arg;
    const Section *described = section_described(section);
    return described && section_has_address(described) ? (int64_t)section_address(described, 0)
                                                       : INT64_MAX;
}

bool sort_descriptions(Task *task, OutputSection *output) {
    bool moved = false;
    VEC_EACH (statement, output->statements)
        moved |= sort_by(task, &(*statement)->members, described_position, NULL);
    return moved;
}
