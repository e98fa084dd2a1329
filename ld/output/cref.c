// --cref: for each global symbol, the file that defines it and then those that use it.
#include "output/report_parts.h"

enum { FILE_COLUMN = 50 };

typedef struct {
    const Symbol *symbol;
    VEC(const InputFile *) users;
} Entry;

static bool is_listed(const Link *link, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_DEFINED && !section_has_address(symbol->section))
        return false;
    return symbol->kind == SYMBOL_SHARED ||
           (symbol_is_defined(symbol) &&
            (link->config->relocatable || !symbol_becomes_local(symbol)));
}

static void add_row(Task *task, Buffer *out, const char *name, const InputFile *file) {
    report_line(task, out, "%-*s %s", FILE_COLUMN - 1, name, file_label(task, file));
}

void cref_add(Task *task, Buffer *out, const Link *link) {
    VEC(Entry *) entries = {0};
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
                VEC_PUSH(task, entries, entry);
            }
            if (file != entry->symbol->file || entry->symbol->kind == SYMBOL_SHARED)
                VEC_PUSH(task, entry->users, file);
        }
    }

    buffer_printf(task, out, "\nCross Reference Table\n\n%-*sFile\n", FILE_COLUMN, "Symbol");
    VEC_EACH (entry, entries) {
        const Symbol *symbol = (*entry)->symbol;
        add_row(task, out, link_name_label(task, link, symbol->name),
                symbol->kind == SYMBOL_SHARED ? symbol->provider : symbol->file);
        VEC_EACH (user, (*entry)->users)
            add_row(task, out, "", *user);
    }
}
