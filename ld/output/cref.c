// --cref: for each global symbol, the file that defines it and then those that use it.
#include "output/report_parts.h"

enum { FILE_COLUMN = 50, ENTRIES_PER_PART = 1024, ENTRY_COST = 1000 };

typedef struct {
    const Symbol *symbol;
    VEC(const InputFile *) users;
} Entry;

typedef struct {
    const Link *link;
    VEC(Entry *) entries;
    Buffer *parts;
} Table;

static bool is_listed(const Link *link, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_DEFINED && !section_has_address(symbol->section))
        return false;
    return symbol->kind == SYMBOL_SHARED ||
           (symbol_is_defined(symbol) &&
            (link->config->relocatable || !symbol_becomes_local(symbol)));
}

static void add_row(Task *task, Buffer *out, const char *name, const InputFile *file) {
    size_t start = out->count;
    report_add(task, out, name);
    do
        VEC_PUSH(task, *out, ' ');
    while (out->count - start < FILE_COLUMN);
    report_add_file(task, out, file);
    VEC_PUSH(task, *out, '\n');
}

static void collect_entries(Task *task, Table *table) {
    const Link *link = table->link;
    StrMap by_address = {0};
    VEC_EACH (each, link->objects) {
        const InputFile *file = *each;
        for (uint32_t i = 0; i < file->symbol_count - file->first_global; i++) {
            if (!is_listed(link, file->globals[i]))
                continue;
            Str address = {(const char *)&file->globals[i], sizeof(Symbol *)};
            void **slot = strmap_slot(task, &by_address, address);
            Entry *entry = *slot;
            if (!entry) {
                entry = *slot = NEW(task, Entry);
                entry->symbol = file->globals[i];
                VEC_PUSH(task, table->entries, entry);
            }
            if (file != entry->symbol->file || entry->symbol->kind == SYMBOL_SHARED)
                VEC_PUSH(task, entry->users, file);
        }
    }
}

static void format_part(Task *task, void *arg, size_t item) {
    const Table *table = arg;
    Buffer *out = &table->parts[item];
    size_t end = min_u64((item + 1) * ENTRIES_PER_PART, table->entries.count);
    for (size_t i = item * ENTRIES_PER_PART; i < end; i++) {
        const Entry *entry = table->entries.items[i];
        const Symbol *symbol = entry->symbol;
        add_row(task, out, link_name_label(task, table->link, symbol->name),
                symbol->kind == SYMBOL_SHARED ? symbol->provider : symbol->file);
        VEC_EACH (user, entry->users)
            add_row(task, out, "", *user);
    }
}

void cref_add(Task *task, BufferVec *out, const Link *link) {
    Table table = {link};
    collect_entries(task, &table);
    size_t count = (table.entries.count + ENTRIES_PER_PART - 1) / ENTRIES_PER_PART;
    table.parts = NEW_ARRAY(task, Buffer, count);
    parallel_for(task, count, table.entries.count * ENTRY_COST, format_part, &table);

    Buffer title = {0};
    buffer_printf(task, &title, "\nCross Reference Table\n\n%-*sFile\n", FILE_COLUMN, "Symbol");
    VEC_PUSH(task, *out, title);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(task, *out, table.parts[i]);
}
