// Reads --symbol-ordering-file, and ranks each section by the earliest name in it that the section
// defines.
#include "layout/symbol_order.h"

#include "script/lexer.h"

typedef struct {
    const char *name;
    uint32_t rank;
    atomic_bool is_found;
} Wanted;

typedef struct {
    Link *link;
    VEC(Wanted *) in_order;
    StrMap by_name;
    _Atomic uint32_t *ranks;
} Ordering;

static Str trim(Str line) {
    Str kept = {line.data};
    for (size_t at = 0, blank; at < line.size; at += blank ? blank : 1) {
        blank = lexer_blank_size(str_skip(line, at));
        if (!blank && !kept.size)
            kept.data = line.data + at;
        if (!blank)
            kept.size = (size_t)(line.data + at - kept.data) + 1;
    }
    return kept;
}

// One name a line; # starts a comment line.
static void read_ordering(Task *task, Ordering *ordering, const Source *source) {
    const char *text = arena_copy(task, source->text);
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, "\r\n");
        Str name = trim((Str){text, size});
        if (!name.size || name.data[0] == '#')
            continue;
        void **slot = strmap_slot(task, &ordering->by_name, name);
        if (*slot)
            continue;
        Wanted *wanted = *slot = NEW(task, Wanted);
        wanted->name = arena_copy(task, name);
        wanted->rank = UINT32_MAX - (uint32_t)ordering->in_order.count;
        VEC_PUSH(task, ordering->in_order, wanted);
    }
}

static void rank_range(Task *task, void *arg, size_t item) {
    (void)task;
    Ordering *ordering = arg;
    const FileRange *range = &ordering->link->symbol_ranges.items[item];
    const InputFile *file = range->file;
    for (uint32_t i = range->first; i < range->end; i++) {
        bool is_local = i < file->first_global;
        const Symbol *global = is_local ? NULL : file_global(file, i);
        const Section *section = is_local                         ? file_symbol_section(file, i)
                                 : global->kind == SYMBOL_DEFINED ? global->section
                                                                  : NULL;
        Wanted *wanted = strmap_get(&ordering->by_name, is_local ? str_of(file_symbol_name(file, i))
                                                                 : symbol_name(global));
        if (!wanted || !section_is_input(section) || !section_has_address(section) ||
            section->kind == SECTION_MERGE || section->kind == SECTION_EH_FRAME)
            continue;
        wanted->is_found = true;
        _Atomic uint32_t *rank = &ordering->ranks[section_placed(section)->ordinal];
        for (uint32_t old = *rank;
             old < wanted->rank && !atomic_compare_exchange_weak(rank, &old, wanted->rank);) {
        }
    }
}

_Atomic uint32_t *symbol_order_ranks(Task *task, Link *link) {
    Ordering ordering = {link, .ranks = NEW_ARRAY(task, _Atomic uint32_t, link->section_count)};
    read_ordering(task, &ordering, link->symbol_order);
    parallel_for(task, link->symbol_ranges.count, link->symbol_count * 50, rank_range, &ordering);
    VEC_EACH (wanted, ordering.in_order)
        if (!(*wanted)->is_found && !link->config->no_warn_symbol_ordering)
            diag_warn(task, MSG_SYMBOL_ORDERING,
                      "%s: no such symbol in a section that can be ordered: %s",
                      link->symbol_order->name, (*wanted)->name);
    return ordering.ranks;
}
