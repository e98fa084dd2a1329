// Makes .dynamic. One function lists the entries twice: before the layout to count them, and after
// it for their values.
#include "synthetic/dynamic.h"

#include "synthetic/dynrel.h"
#include "synthetic/entry.h"

typedef VEC(Elf64_Dyn) Entries;

static void add(Task *task, Entries *entries, int64_t tag, uint64_t value) {
    VEC_PUSH(task, *entries, (Elf64_Dyn){tag, {value}});
}

static void add_string(Task *task, Entries *entries, Buffer *strings, int64_t tag,
                       const char *text) {
    add(task, entries, tag, strings->count);
    buffer_add(task, strings, text, strlen(text) + 1);
}

// --as-needed: a weak reference does not make a library needed.
static void mark_needed(const Link *link) {
    for (size_t range = 0; range < link->symbol_ranges.count; range++)
        VEC_EACH (symbol, link->listed[range])
            if ((*symbol)->kind == SYMBOL_SHARED && (*symbol)->binding != STB_WEAK &&
                entry_is_listed(link, *symbol))
                (*symbol)->provider->shared->is_needed = true;
}

Buffer dynamic_strings(Task *task, Link *link) {
    const Config *config = link->config;
    Entries *named = NEW(task, Entries);
    Buffer strings = {0}, paths = {0};
    VEC_PUSH(task, strings, '\0');
    VEC_EACH (path, config->rpaths)
        buffer_printf(task, &paths, "%s%s", path == config->rpaths.items ? "" : ":", *path);
    if (paths.count)
        add_string(task, named, &strings, config->old_dtags ? DT_RPATH : DT_RUNPATH,
                   buffer_text(task, &paths));
    if (link->shared_objects.count)
        mark_needed(link);
    VEC_EACH (file, link->shared_objects)
        if ((*file)->shared->is_needed)
            add_string(task, named, &strings, DT_NEEDED, (*file)->shared->soname);
    if (config->soname && *config->soname)
        add_string(task, named, &strings, DT_SONAME, config->soname);
    link->synthetic.dynamic->state = named;
    return strings;
}

static void add_flags(Task *task, const Link *link, Entries *entries) {
    const Config *config = link->config;
    const struct {
        bool is_set;
        uint32_t flag, flag_1;
    } rows[] = {
        {config->symbolic == SYMBOLIC_ALL, DF_SYMBOLIC, 0},
        {config->text_relocations, DF_TEXTREL, 0},
        {config->z_now, DF_BIND_NOW, DF_1_NOW},
        {config->z_origin, DF_ORIGIN, DF_1_ORIGIN},
        {config->pie, 0, DF_1_PIE},
        {config->z_global, 0, DF_1_GLOBAL},
        {config->z_initfirst, 0, DF_1_INITFIRST},
        {config->z_interpose, 0, DF_1_INTERPOSE},
        {config->z_nodefaultlib, 0, DF_1_NODEFLIB},
        {config->z_nodelete, 0, DF_1_NODELETE},
        {config->z_nodlopen, 0, DF_1_NOOPEN},
    };
    uint32_t flags = 0, flags_1 = 0;
    for (size_t i = 0; i < COUNT(rows); i++) {
        flags |= rows[i].is_set ? rows[i].flag : 0;
        flags_1 |= rows[i].is_set ? rows[i].flag_1 : 0;
    }
    if (flags)
        add(task, entries, DT_FLAGS, flags);
    if (flags_1)
        add(task, entries, DT_FLAGS_1, flags_1);
    if (config->text_relocations)
        add(task, entries, DT_TEXTREL, 0);
    if (!config->shared && !config->z_rodynamic)
        add(task, entries, DT_DEBUG, 0);
}

static void add_tables(Task *task, const Link *link, Entries *entries) {
    const Synthetics *made = &link->synthetic;
    bool is_rel = link->config->dynamic_rel;
    const struct {
        const Synthetic *table;
        int64_t address, size, entry_size, count;
    } rows[] = {
        {made->rela_dyn, is_rel ? DT_REL : DT_RELA, is_rel ? DT_RELSZ : DT_RELASZ,
         is_rel ? DT_RELENT : DT_RELAENT},
        {made->relr_dyn, DT_RELR, DT_RELRSZ, DT_RELRENT},
        {made->dynsym, DT_SYMTAB, 0, DT_SYMENT},
        {made->dynstr, DT_STRTAB, DT_STRSZ},
        {made->gnu_hash, DT_GNU_HASH},
        {made->hash, DT_HASH},
        {made->versym, DT_VERSYM},
        {made->verdef, DT_VERDEF, .count = DT_VERDEFNUM},
        {made->verneed, DT_VERNEED, .count = DT_VERNEEDNUM},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const Synthetic *table = rows[i].table;
        if (!synthetic_is_placed(table))
            continue;
        add(task, entries, rows[i].address, synthetic_address(table));
        if (rows[i].size)
            add(task, entries, rows[i].size, table->section.size);
        if (rows[i].entry_size)
            add(task, entries, rows[i].entry_size, table->section.entsize);
        if (rows[i].count)
            add(task, entries, rows[i].count, table->info);
        if (table == made->rela_dyn && dynrel_relative_count(link))
            add(task, entries, is_rel ? DT_RELCOUNT : DT_RELACOUNT, dynrel_relative_count(link));
    }
}

static void add_array(Task *task, const Link *link, Entries *entries, const char *name, int64_t tag,
                      int64_t size_tag) {
    const OutputSection *array = strmap_get(&link->layout.by_name, str_of(name));
    if (array && !array->is_dropped) {
        add(task, entries, tag, array->address);
        add(task, entries, size_tag, array->size);
    }
}

static void add_function(Task *task, const Link *link, Entries *entries, const char *name,
                         int64_t tag) {
    const Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    if (symbol && symbol_is_defined(symbol))
        add(task, entries, tag, symbol_address(symbol));
}

static Entries list_entries(Task *task, const Link *link) {
    const Config *config = link->config;
    Entries entries = {0};
    VEC_RESERVE(task, entries, 24);
    VEC_EACH (entry, *(const Entries *)link->synthetic.dynamic->state)
        VEC_PUSH(task, entries, *entry);
    add_flags(task, link, &entries);
    add_tables(task, link, &entries);
    add_array(task, link, &entries, ".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
    add_array(task, link, &entries, ".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    add_array(task, link, &entries, ".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
    add_function(task, link, &entries, config->init ? config->init : "_init", DT_INIT);
    add_function(task, link, &entries, config->fini ? config->fini : "_fini", DT_FINI);
    add(task, &entries, DT_NULL, 0);
    return entries;
}

static void write_entries(Task *task, const Link *link, const Synthetic *self, size_t part,
                          char *to) {
    (void)part;
    memcpy(to, list_entries(task, link).items, self->section.size);
}

void size_dynamic(Task *task, Link *link) {
    Synthetic *dynamic = link->synthetic.dynamic;
    dynamic->section.size = list_entries(task, link).count * sizeof(Elf64_Dyn);
    dynamic->write = write_entries;
}
