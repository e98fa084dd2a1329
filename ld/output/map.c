// The map file, in the format of ld.lld. It can be as large as the output, so its lines are
// formatted in parallel and without printf.
#include "output/report_parts.h"

#include "base/demangle.h"

enum { COLUMNS_SIZE = 72, INDENT = 8, LINES_PER_PART = 2048, LINE_COST = 100, PART_ROOM = 1 << 20 };

// A symbol that the map lists under its section.
typedef struct {
    uint64_t value;
    const InputFile *file;
    uint32_t index;
} Listed;

// Lines that one thread formats: some members of a statement, or else text that is ready.
typedef struct {
    Section *const *members;
    size_t count;
    Buffer text;
} Part;

typedef struct {
    const Link *link;
    // By section ordinal: how many symbols it has, then where they start, then where they end.
    _Atomic uint32_t *cursors;
    Listed *listed;
    VEC(Part) parts;
} Map;

static const Section *listing_section(const InputFile *file, uint32_t index, uint64_t *value) {
    Referent referent = {0};
    if (index < file->first_global)
        referent = referent_of(file, index);
    else if (file_own_global(file, index))
        referent = referent_of_global(file_global(file, index));
    const Section *section = referent.section;
    *value = referent.value;
    // A script's symbols show as their assignments.
    if (!section_is_input(section) || referent.is_section || section->kind != SECTION_PLAIN ||
        !section_has_address(section) ||
        (referent.global && symbol_has(referent.global, SYMBOL_BY_SCRIPT)))
        return NULL;
    return section_placed(section);
}

// Counts until there is a list to fill.
static void collect_symbols(Task *task, void *arg, size_t item) {
    (void)task;
    Map *map = arg;
    const FileRange *range = &map->link->symbol_ranges.items[item];
    for (uint32_t i = range->first; i < range->end; i++) {
        uint64_t value;
        const Section *section = listing_section(range->file, i, &value);
        if (!section)
            continue;
        uint32_t at =
            atomic_fetch_add_explicit(&map->cursors[section->ordinal], 1, memory_order_relaxed);
        if (map->listed)
            map->listed[at] = (Listed){value, range->file, i};
    }
}

static void index_symbols(Task *task, Map *map) {
    const Link *link = map->link;
    map->cursors = NEW_ARRAY(task, _Atomic uint32_t, link->section_count);
    parallel_for(task, link->symbol_ranges.count, 10 * link->symbol_count, collect_symbols, map);
    uint32_t total = 0;
    for (size_t i = 0; i < link->section_count; i++) {
        uint32_t count = atomic_load_explicit(&map->cursors[i], memory_order_relaxed);
        atomic_store_explicit(&map->cursors[i], total, memory_order_relaxed);
        total += count;
    }
    map->listed = RAW_ARRAY(task, Listed, total);
    parallel_for(task, link->symbol_ranges.count, 10 * link->symbol_count, collect_symbols, map);
}

static Listed *symbols_of(const Map *map, const Section *section, size_t *count) {
    uint32_t first = section->ordinal ? map->cursors[section->ordinal - 1] : 0;
    *count = map->cursors[section->ordinal] - first;
    return map->listed + first;
}

static int compare_listed(const void *left, const void *right) {
    const Listed *a = left, *b = right;
    if (a->value != b->value)
        return compare_u64(a->value, b->value);
    return a->file != b->file ? compare_u64(a->file->ordinal, b->file->ordinal)
                              : compare_u64(a->index, b->index);
}

// Right-aligned, and followed by a blank.
static inline char *put_number(char *to, uint64_t number, unsigned base, size_t width) {
    char digits[20];
    size_t count = 0;
    do
        digits[sizeof digits - ++count] = "0123456789abcdef"[number % base];
    while (number /= base);
    size_t size = max_u64(width, count);
    memset(to, ' ', size + 1);
    memcpy(to + size - count, digits + sizeof digits - count, count);
    return to + size + 1;
}

// `output` gives the load address, and may be null.
static void start_line(Task *task, Buffer *out, const OutputSection *output, uint64_t address,
                       uint64_t size, uint64_t align, size_t depth) {
    VEC_RESERVE(task, *out, COLUMNS_SIZE + INDENT * depth);
    char *to = put_number(out->items + out->count, address, 16, 16);
    to = put_number(to, output ? address - output->address + output->load_address : 0, 16, 16);
    to = put_number(to, size, 16, 8);
    to = put_number(to, align, 10, 5);
    memset(to, ' ', INDENT * depth);
    out->count = (size_t)(to - out->items) + INDENT * depth;
}

static void end_line(Task *task, Buffer *out, const char *text) {
    report_add(task, out, text);
    VEC_PUSH(task, *out, '\n');
}

static void add_symbols(Task *task, Buffer *out, const Map *map, const Section *section) {
    size_t count;
    Listed *symbols = symbols_of(map, section, &count);
    size_t ordered = 1;
    while (ordered < count && compare_listed(&symbols[ordered - 1], &symbols[ordered]) < 0)
        ordered++;
    if (ordered < count)
        vec_sort(symbols, count, sizeof *symbols, compare_listed);
    for (const Listed *each = symbols; each < symbols + count; each++) {
        const InputFile *file = each->file;
        const Symbol *global =
            each->index >= file->first_global ? file_global(file, each->index) : NULL;
        start_line(task, out, section->output, section_address(section, each->value),
                   global ? global->size : file->elf_symbols[each->index].st_size, 1, 2);
        (map->link->config->no_demangle ? report_add : demangle_into)(
            task, out, global ? global->name : file_symbol_name(file, each->index));
        VEC_PUSH(task, *out, '\n');
    }
}

static void add_member(Task *task, Buffer *out, const Map *map, const Section *section) {
    start_line(task, out, section->output, section_address(section, 0), section->size,
               section_align(section), 1);
    report_add_file(task, out, section->file);
    buffer_add(task, out, ":(", 2);
    report_add(task, out, section->name);
    buffer_add(task, out, ")\n", 2);
    add_symbols(task, out, map, section);
}

static size_t lines_of(const Map *map, const Section *section) {
    size_t count;
    symbols_of(map, section, &count);
    return count + 1;
}

static void format_part(Task *task, void *arg, size_t item) {
    const Map *map = arg;
    Part *part = &map->parts.items[item];
    if (part->count == 0)
        return;
    // Growing a buffer to an unknown size would waste as much memory as the text takes.
    Buffer draft = {arena_scratch(task, PART_ROOM), 0, PART_ROOM};
    for (size_t i = 0; i < part->count; i++)
        add_member(task, &draft, map, part->members[i]);
    part->text = (Buffer){arena_copy(task, buffer_str(&draft)), draft.count, draft.count + 1};
}

// Where the next line that is not about a member goes.
static Buffer *next_text(Task *task, Map *map) {
    if (map->parts.count == 0 || map->parts.items[map->parts.count - 1].count)
        VEC_PUSH(task, map->parts, (Part){0});
    return &map->parts.items[map->parts.count - 1].text;
}

static void plan_members(Task *task, Map *map, const SectionVec *members) {
    for (size_t first = 0, end = 0; first < members->count; first = end) {
        for (size_t lines = 0; end < members->count && lines < LINES_PER_PART; end++)
            lines += lines_of(map, members->items[end]);
        VEC_PUSH(task, map->parts, (Part){members->items + first, end - first});
    }
}

// `output` is the section that holds the statements; at the top level it is the one before each
// statement.
static void plan_statements(Task *task, Map *map, const StatementVec *statements,
                            const OutputSection *output, size_t depth) {
    VEC_EACH (each, *statements) {
        const Statement *statement = *each;
        const Command *command = statement->command;
        if (statement->kind == STATEMENT_MEMBERS) {
            plan_members(task, map, &statement->members);
        } else if (statement->kind == STATEMENT_OUTPUT && !statement->output->is_dropped) {
            output = statement->output;
            Buffer *out = next_text(task, map);
            start_line(task, out, output, output->address, output->size, output->align, 0);
            end_line(task, out, output->name);
            plan_statements(task, map, &output->statements, output, 1);
        } else if (command && command->text && statement->kind != STATEMENT_ASSERT &&
                   (statement->symbol || !command->provide)) {
            Buffer *out = next_text(task, map);
            start_line(task, out, output, statement->address, statement->size, 1, depth);
            end_line(task, out, command->text);
        }
    }
}

void map_add(Task *task, BufferVec *out, const Link *link) {
    Map map = {link};
    index_symbols(task, &map);
    buffer_add_text(task, next_text(task, &map),
                    "             VMA              LMA     Size Align Out     In      Symbol\n");
    plan_statements(task, &map, &link->layout.statements, NULL, 0);
    parallel_for(task, map.parts.count, LINE_COST * (link->section_count + link->symbol_count),
                 format_part, &map);
    VEC_EACH (part, map.parts)
        VEC_PUSH(task, *out, part->text);
}
