// Makes the three tables of symbol versions. Versions are numbered from 2: first those that the
// output defines, then those that it needs.
#include "synthetic/symver.h"

#include "symbols/versions.h"
#include "synthetic/name_hash.h"

typedef struct {
    const char *name;
    uint16_t index;
} Need;

// The versions that are needed of one shared object.
typedef struct {
    StrMap by_name;
    VEC(const Need *) needs;
} Provider;

typedef struct {
    Link *link;
    Buffer *strings;
    StrMap providers; // By soname.
    uint32_t next_index;
} Versions;

static uint32_t add_string(Task *task, Buffer *strings, const char *text) {
    uint32_t offset = (uint32_t)strings->count;
    buffer_add(task, strings, text, strlen(text) + 1);
    return offset;
}

static uint32_t sysv_hash(const char *text) {
    Str name = str_of(text);
    NameHash hash;
    name_hash_all(&name, 1, &hash);
    return hash.sysv;
}

static void fill(Synthetic *synthetic, const void *data, size_t size, uint32_t info) {
    section_set_bytes(&synthetic->section, data, size);
    synthetic->info = info;
}

static void define_versions(Task *task, Versions *versions) {
    Link *link = versions->link;
    TextVec names = {0};
    VEC_EACH (node, link->script.versions) {
        if (node->name && names.count == 0)
            VEC_PUSH(task, names, link->config->soname ? link->config->soname : link->output_path);
        if (node->name)
            VEC_PUSH(task, names, node->name);
    }
    if (names.count == 0)
        return;

    struct Definition {
        Elf64_Verdef head;
        Elf64_Verdaux name;
    } *records = RAW_ARRAY(task, struct Definition, names.count);
    for (size_t i = 0; i < names.count; i++) {
        records[i].head = (Elf64_Verdef){.vd_version = VER_DEF_CURRENT,
                                         .vd_flags = i == 0 ? VER_FLG_BASE : 0,
                                         .vd_ndx = (uint16_t)(VER_NDX_GLOBAL + i),
                                         .vd_cnt = 1,
                                         .vd_hash = sysv_hash(names.items[i]),
                                         .vd_aux = sizeof(Elf64_Verdef),
                                         .vd_next = i + 1 < names.count ? sizeof *records : 0};
        records[i].name = (Elf64_Verdaux){add_string(task, versions->strings, names.items[i])};
    }
    fill(link->synthetic.verdef, records, names.count * sizeof *records, (uint32_t)names.count);
    versions->next_index = (uint32_t)(VER_NDX_GLOBAL + names.count);
}

static const char *needed_version(const Symbol *symbol) {
    bool is_needed = symbol->kind == SYMBOL_SHARED && symbol->provider->shared->is_needed;
    return is_needed ? symbol->provider_version : NULL;
}

static uint16_t need_version(Task *task, Versions *versions, const Symbol *symbol,
                             const char *name) {
    void **slot = strmap_slot(task, &versions->providers, str_of(symbol->provider->shared->soname));
    Provider *provider = *slot = *slot ? *slot : NEW(task, Provider);
    slot = strmap_slot(task, &provider->by_name, str_of(name));
    if (!*slot) {
        if (versions->next_index > MAX_VERSION)
            diag_fail(task, MSG_TOO_LARGE, "%s: the output has more than %d symbol versions",
                      file_label(task, symbol->provider), MAX_VERSION - VER_NDX_GLOBAL);
        Need *need = *slot = NEW(task, Need);
        *need = (Need){name, (uint16_t)versions->next_index++};
        VEC_PUSH(task, provider->needs, need);
    }
    return ((const Need *)*slot)->index;
}

static void list_needs(Task *task, Versions *versions) {
    Buffer out = {0};
    uint32_t count = 0;
    VEC_EACH (file, versions->link->shared_objects) {
        const char *soname = (*file)->shared->soname;
        Provider *provider = strmap_get(&versions->providers, str_of(soname));
        size_t need_count = provider ? provider->needs.count : 0;
        if (need_count == 0)
            continue;
        size_t size = sizeof(Elf64_Verneed) + need_count * sizeof(Elf64_Vernaux);
        Elf64_Verneed head = {.vn_version = VER_NEED_CURRENT,
                              .vn_cnt = (uint16_t)need_count,
                              .vn_file = add_string(task, versions->strings, soname),
                              .vn_aux = sizeof head,
                              .vn_next = ++count < versions->providers.count ? (uint32_t)size : 0};
        buffer_add(task, &out, &head, sizeof head);
        for (size_t i = 0; i < need_count; i++) {
            const Need *need = provider->needs.items[i];
            Elf64_Vernaux entry = {.vna_hash = sysv_hash(need->name),
                                   .vna_other = need->index,
                                   .vna_name = add_string(task, versions->strings, need->name),
                                   .vna_next = i + 1 < need_count ? sizeof entry : 0};
            buffer_add(task, &out, &entry, sizeof entry);
        }
    }
    if (count)
        fill(versions->link->synthetic.verneed, out.items, out.count, count);
}

static uint16_t version_of(Task *task, Versions *versions, const Symbol *symbol) {
    if (symbol_is_defined(symbol))
        return symbol->version | (symbol_has(symbol, SYMBOL_HIDDEN_VERSION) ? VERSION_HIDDEN : 0);
    const char *name = needed_version(symbol);
    return name ? need_version(task, versions, symbol, name) : VER_NDX_LOCAL;
}

void size_symbol_versions(Task *task, Link *link, Symbol *const *dynsyms, size_t count,
                          Buffer *strings) {
    Versions versions = {link, strings, .next_index = FIRST_NAMED_VERSION};
    define_versions(task, &versions);
    if (versions.next_index == FIRST_NAMED_VERSION && link->shared_objects.count == 0)
        return;
    uint16_t *indices = NEW_ARRAY(task, uint16_t, count + 1);
    for (size_t i = 0; i < count; i++)
        indices[i + 1] = version_of(task, &versions, dynsyms[i]);
    list_needs(task, &versions);
    if (versions.next_index > FIRST_NAMED_VERSION)
        fill(link->synthetic.versym, indices, (count + 1) * sizeof *indices, 0);
}
