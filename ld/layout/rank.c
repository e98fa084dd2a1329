// Orders the output sections that no script places.
//
// A rank is a set of properties, the weightiest in the highest bit. Sorting by it gives ld.lld's
// default layout. Under a script, an orphan goes beside the section that is most like it: the one
// whose rank has the most leading bits in common with its own.
#include "layout/rank.h"

enum {
    RANK_NO_ADDRESS = 1 << 12, // Sections placed by --section-start come first.
    RANK_UNLOADED = 1 << 11,
    RANK_WRITABLE = 1 << 10,
    RANK_WRITABLE_CODE = 1 << 9,
    RANK_CODE = 1 << 8,
    RANK_CONSTANTS = 1 << 7,
    RANK_NOT_RELRO = 1 << 6,
    RANK_NO_BYTES = 1 << 5,
    RANK_TABLE = 4,
    RANK_NOTE = 3,
};

static bool holds(const OutputSection *output, const Synthetic *made) {
    return made && made->section.output == output;
}

static bool is_relro(const Link *link, const OutputSection *output) {
    static const char *const names[] = {".data.rel.ro", ".bss.rel.ro",   ".dynamic",  ".ctors",
                                        ".dtors",       ".jcr",          ".eh_frame", ".init_array",
                                        ".fini_array",  ".preinit_array"};
    if (link->config->no_relro || (~output->flags & (SHF_ALLOC | SHF_WRITE)))
        return false;
    if (output->type == SHT_INIT_ARRAY || output->type == SHT_FINI_ARRAY ||
        output->type == SHT_PREINIT_ARRAY || holds(output, link->synthetic.got) ||
        holds(output, link->synthetic.relro_padding))
        return true;
    for (size_t i = 0; i < COUNT(names); i++)
        if (text_equal(output->name, names[i]))
            return true;
    return false;
}

static uint32_t rank_of(const OutputSection *output) {
    if (output->start)
        return 0;
    if (!(output->flags & SHF_ALLOC))
        return RANK_NO_ADDRESS | RANK_UNLOADED;
    uint32_t rank = RANK_NO_ADDRESS | (output->type == SHT_NOBITS ? RANK_NO_BYTES : 0);
    if (output->flags & SHF_EXECINSTR)
        return rank | (output->flags & SHF_WRITE ? RANK_WRITABLE_CODE : RANK_CODE);
    if (output->flags & SHF_WRITE)
        return rank | RANK_WRITABLE | (output->is_relro ? 0 : RANK_NOT_RELRO);
    return rank | (output->type == SHT_NOTE       ? RANK_NOTE
                   : output->type == SHT_PROGBITS ? RANK_CONSTANTS
                                                  : RANK_TABLE);
}

void rank_output(const Link *link, OutputSection *output) {
    if (link->config->section_starts.count)
        output->start = strmap_get(&link->layout.starts, str_of(output->name));
    output->is_relro = is_relro(link, output);
    output->rank = rank_of(output);
}

static int compare_statements(const void *left, const void *right) {
    const Statement *a = *(Statement *const *)left, *b = *(Statement *const *)right;
    int order = compare_u64(a->output ? a->output->rank : UINT64_MAX,
                            b->output ? b->output->rank : UINT64_MAX);
    if (order == 0 && a->output && a->output->start)
        order = compare_u64(a->output->start->address, b->output->start->address);
    return order ? order : compare_u64(a->position, b->position);
}

static void sort_statements(Statement **statements, size_t count) {
    for (size_t i = 0; i < count; i++)
        statements[i]->position = i;
    vec_sort(statements, count, sizeof *statements, compare_statements);
}

void rank_sort_all(Link *link) {
    sort_statements(link->layout.statements.items, link->layout.statements.count);
}

// Whether an orphan may be placed beside it.
static bool has_contents(const Statement *statement) {
    const OutputSection *output = statement->output;
    return output && (output->has_members || (output->has_made && !output->is_orphan));
}

static int likeness(const OutputSection *orphan, const Statement *statement) {
    uint32_t different = has_contents(statement) ? orphan->rank ^ statement->output->rank : 0;
    return !has_contents(statement) ? -1 : different ? __builtin_clz(different) : 32;
}

// An assignment to a symbol belongs to the section before it; one to dot, to the section after.
static bool ends_section(const Statement *statement) {
    return statement->kind == STATEMENT_ASSERT ||
           (statement->kind == STATEMENT_ASSIGN && statement->command->name);
}

// Where among statements [first, end) the orphan goes.
static size_t position_for(const Link *link, const OutputSection *orphan,
                           Statement *const *statements, size_t first, size_t end) {
    if (!(orphan->flags & SHF_ALLOC))
        return end;
    size_t at = end;
    int best = 0;
    for (size_t i = first; i < end; i++) {
        if (holds(orphan, link->synthetic.relro_padding) &&
            statements[i]->kind == STATEMENT_ASSIGN &&
            statements[i]->command->value->kind == EXPR_DATA_SEGMENT_RELRO_END)
            return i;
        int like = likeness(orphan, statements[i]);
        if (like > best || (like == best && statements[i]->output->rank <= orphan->rank)) {
            best = like;
            at = i;
        }
    }
    if (at == end)
        return end;
    // Before the section most like it, it would be in the segment or region of some other section.
    bool must_follow = link->script.phdrs.count || link->script.regions.count;
    if (statements[at]->output->rank <= orphan->rank || must_follow) {
        for (size_t i = ++at;
             i < end && (!has_contents(statements[i]) || likeness(orphan, statements[i]) == best);
             i++)
            at = has_contents(statements[i]) ? i + 1 : at;
    } else {
        while (at > first && !has_contents(statements[at - 1]))
            at--;
    }
    size_t next = at;
    while (next < end && !has_contents(statements[next]))
        next++;
    if (next == end)
        return end;
    while (ends_section(statements[at]))
        at++;
    return at;
}

void rank_place_orphans(Task *task, Link *link) {
    Statement **statements = link->layout.statements.items;
    size_t count = link->layout.statements.count, placed = 0, first = 0;
    while (placed < count && !(statements[placed]->output && statements[placed]->output->is_orphan))
        placed++;
    sort_statements(statements + placed, count - placed);
    // A script that starts by setting dot means that for the orphans too.
    while (first < placed && ends_section(statements[first]))
        first++;
    first += first < placed && statements[first]->kind == STATEMENT_ASSIGN;

    Statement **moving = RAW_ARRAY(task, Statement *, count - placed);
    for (size_t alike; placed < count; placed += alike) {
        const OutputSection *orphan = statements[placed]->output;
        for (alike = 1;
             placed + alike < count && statements[placed + alike]->output->rank == orphan->rank;)
            alike++;
        size_t at = position_for(link, orphan, statements, first, placed);
        memcpy(moving, statements + placed, alike * sizeof *statements);
        memmove(statements + at + alike, statements + at, (placed - at) * sizeof *statements);
        memcpy(statements + at, moving, alike * sizeof *statements);
    }
}
