// Chooses, numbers and writes the symbols of .dynsym, and their names in .dynstr. The records are
// in the order of .gnu.hash, but the names stay in input order, in which they are quickest to copy.
#include "synthetic/dynsym.h"

#include "synthetic/entry.h"
#include "synthetic/hash.h"

#include "synthetic/symver.h"

enum { SYMBOLS_PER_PART = 4096, NAMES_PER_ITEM = 512, LOOK_AHEAD = 12, COST_PER_HASH = 100 };

typedef struct {
    Link *link;
    uint64_t *firsts;       // By symbol range: its first entry in `table`.
    uint64_t *name_offsets; // By part of .dynstr: the symbol ranges, after one for `strings`.
    DynamicSymbols table;
    uint32_t
        *names; // Beside table.symbols: offsets from the end of `strings`, which may still grow.
    size_t ranges_per_item;
    atomic_size_t defined_count;
    Str strings;
} Dynamic;

static bool is_dynamic(const Link *link, const Symbol *symbol) {
    return symbol_has(symbol, SYMBOL_EXPORTED) && entry_is_listed(link, symbol);
}

static void count_range(Task *task, void *arg, size_t item) {
    (void)task;
    Dynamic *dynamic = arg;
    const SymbolVec *symbols = &dynamic->link->listed[item];
    uint64_t count = 0, defined = 0, bytes = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        prefetch_symbol(symbols, i);
        if (is_dynamic(dynamic->link, symbols->items[i])) {
            count++;
            defined += symbol_is_defined(symbols->items[i]);
            bytes += symbols->items[i]->name_size + 1;
        }
    }
    dynamic->defined_count += defined;
    dynamic->firsts[item] = count;
    dynamic->name_offsets[item + 1] = bytes;
}

static void hash_names(Task *task, const DynamicSymbols *table, size_t first, size_t end) {
    Str *names = arena_scratch(task, (end - first) * sizeof *names);
    for (size_t i = first; i < end; i++)
        names[i - first] = symbol_name(table->symbols[i]);
    name_hash_all(names, end - first, table->hashes + first);
    uint32_t bucket_count = hash_bucket_count(table->defined_count);
    for (size_t i = first; i < end; i++)
        table->keys[i] =
            symbol_is_defined(table->symbols[i]) ? 1 + table->hashes[i].gnu % bucket_count : 0;
}

static void collect_range(const Dynamic *dynamic, size_t item) {
    const SymbolVec *symbols = &dynamic->link->listed[item];
    uint64_t name = dynamic->name_offsets[item + 1];
    for (size_t i = 0, next = dynamic->firsts[item]; next < dynamic->firsts[item + 1]; i++) {
        prefetch_symbol(symbols, i);
        Symbol *symbol = symbols->items[i];
        if (is_dynamic(dynamic->link, symbol)) {
            dynamic->table.symbols[next] = symbol;
            dynamic->names[next++] = (uint32_t)name;
            name += symbol->name_size + 1;
        }
    }
}

// Ranges with few exports go together, to fill the lanes of the hash.
static void collect_ranges(Task *task, void *arg, size_t item) {
    const Dynamic *dynamic = arg;
    size_t first = item * dynamic->ranges_per_item;
    size_t end = min_u64(first + dynamic->ranges_per_item, dynamic->link->symbol_ranges.count);
    for (size_t range = first; range < end; range++)
        collect_range(dynamic, range);
    hash_names(task, &dynamic->table, dynamic->firsts[first], dynamic->firsts[end]);
}

// Part 0 is the null symbol.
static void write_symbols(Task *task, const Link *link, const Synthetic *self, size_t part,
                          char *to) {
    (void)task;
    const Dynamic *dynamic = self->state;
    if (part == 0) {
        memset(to, 0, sizeof(ElfSymbol));
        return;
    }
    const DynamicSymbols *table = &dynamic->table;
    const uint32_t *order = table->order;
    size_t end = min_u64(part * SYMBOLS_PER_PART, table->count);
    for (size_t i = (part - 1) * SYMBOLS_PER_PART; i < end; i++, to += sizeof(ElfSymbol)) {
        if (i + 2 * LOOK_AHEAD < end) {
            prefetch(&table->symbols[order[i + 2 * LOOK_AHEAD]]);
            prefetch(&dynamic->names[order[i + 2 * LOOK_AHEAD]]);
            prefetch(table->symbols[order[i + LOOK_AHEAD]]);
        }
        uint32_t name = (uint32_t)dynamic->strings.size + dynamic->names[order[i]];
        *(ElfSymbol *)to = entry_of_global(link, table->symbols[order[i]], name).record;
    }
}

static void write_names(Task *task, const Link *link, const Synthetic *self, size_t part,
                        char *to) {
    (void)task, (void)link;
    const Dynamic *dynamic = self->state;
    if (part == 0) {
        memcpy(to, dynamic->strings.data, dynamic->strings.size);
        return;
    }
    Symbol *const *symbols = dynamic->table.symbols;
    for (size_t i = dynamic->firsts[part - 1], end = dynamic->firsts[part]; i < end; i++) {
        if (i + 2 * LOOK_AHEAD < end)
            prefetch(symbols[i + 2 * LOOK_AHEAD]);
        if (i + LOOK_AHEAD < end)
            prefetch_str(symbol_name(symbols[i + LOOK_AHEAD]));
        to = mempcpy(to, symbols[i]->name, symbols[i]->name_size + (size_t)1);
    }
}

static void add_versions(Task *task, Link *link, const Dynamic *dynamic, Buffer *strings) {
    if (!link->script.versions.count && !link->shared_objects.count)
        return;
    Symbol **symbols = RAW_ARRAY(task, Symbol *, dynamic->table.count);
    for (size_t i = 0; i < dynamic->table.count; i++)
        symbols[i] = dynamic->table.symbols[dynamic->table.order[i]];
    size_symbol_versions(task, link, symbols, dynamic->table.count, strings);
}

static void describe_tables(Task *task, Link *link, Dynamic *dynamic, size_t parts) {
    Synthetic *dynsym = link->synthetic.dynsym, *dynstr = link->synthetic.dynstr;
    uint64_t *offsets = NEW_ARRAY(task, uint64_t, parts + 2);
    for (size_t i = 0; i <= parts; i++)
        offsets[i + 1] =
            (1 + min_u64(i * SYMBOLS_PER_PART, dynamic->table.count)) * sizeof(ElfSymbol);
    synthetic_set_parts(dynsym, write_symbols, dynamic, offsets, parts + 1);
    dynsym->info = 1;

    size_t name_parts = link->symbol_ranges.count + 1;
    for (size_t i = 1; i <= name_parts; i++)
        dynamic->name_offsets[i] += dynamic->strings.size;
    synthetic_set_parts(dynstr, write_names, dynamic, dynamic->name_offsets, name_parts);
    if (dynstr->section.size > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, "the names of the exported symbols need more than 4 GiB");
}

void size_dynamic_symbols(Task *task, Link *link, Buffer *strings) {
    size_t ranges = link->symbol_ranges.count;
    Dynamic *dynamic = NEW(task, Dynamic);
    *dynamic = (Dynamic){link, RAW_ARRAY(task, uint64_t, ranges + 1),
                         NEW_ARRAY(task, uint64_t, ranges + 2)};
    parallel_for(task, ranges, link->global_count * 10, count_range, dynamic);
    size_t count = sizes_to_offsets(dynamic->firsts, ranges, 0);
    link->import_count = count - dynamic->defined_count;
    sizes_to_offsets(dynamic->name_offsets + 1, ranges, 0);
    dynamic->table =
        (DynamicSymbols){count, dynamic->defined_count, RAW_ARRAY(task, Symbol *, count),
                         RAW_ARRAY(task, NameHash, count), RAW_ARRAY(task, uint32_t, count)};
    dynamic->names = RAW_ARRAY(task, uint32_t, count);
    size_t step = dynamic->ranges_per_item = 1 + ranges * NAMES_PER_ITEM / (count + 1);
    parallel_for(task, (ranges + step - 1) / step, count * COST_PER_HASH, collect_ranges, dynamic);

    hash_order_symbols(task, link, &dynamic->table);
    add_versions(task, link, dynamic, strings);
    dynamic->strings = buffer_str(strings);
    describe_tables(task, link, dynamic, (count + SYMBOLS_PER_PART - 1) / SYMBOLS_PER_PART);
}
