// Reports the symbols that are used but not defined, or whose section was dropped.
//
// The messages start with ld.lld's words, which people search for.
#include "scan/undefined.h"

#include "input/prepared.h"
#include "scan/undefined_causes.h"

enum { REFERENCES_SHOWN = 3 };

// The references to one symbol.
typedef struct {
    const void *key; // The Symbol, or a local's record.
    Referent referent;
    BadReference shown[REFERENCES_SHOWN], latest;
    size_t count;
    const amdgpu_reloc *not_for_loader; // The first type of relocation that needs a definition.
} Missing;

typedef VEC(Missing *) MissingVec;

// The section in which a COMDAT group that lost would have defined the symbol.
static const Section *lost_home(const Symbol *symbol) {
    return symbol->file->kind == FILE_OBJECT ? file_symbol_section(symbol->file, symbol->index)
                                             : NULL;
}

Policy undefined_policy(const Link *link, const Symbol *symbol) {
    if (symbol->binding == STB_WEAK)
        return lost_home(symbol) ? POLICY_ERROR : POLICY_IGNORE;
    if (symbol_visibility(symbol) != STV_DEFAULT || lost_home(symbol))
        return POLICY_ERROR;
    return link->config->unresolved;
}

// Compilers write the low half first, but may schedule the halves of other addresses between them.
bool reloc_is_second_half(Task *task, const Section *section, size_t index) {
    enum { FARTHEST = 4 };
    Reloc high = section_reloc(task, section, index);
    for (size_t back = 1; high.row->shift == 32 && back <= min_u64(index, FARTHEST); back++) {
        Reloc low = section_reloc(task, section, index - back);
        if (low.symbol == high.symbol && low.row->form == high.row->form &&
            low.row->bytes == high.row->bytes && !low.row->shift)
            return true;
    }
    return false;
}

static MissingVec group_by_symbol(Task *task, BadReferenceVec references) {
    StrMap by_symbol = {0};
    MissingVec in_order = {0};
    VEC_EACH (reference, references) {
        if (reloc_is_second_half(task, reference->section, reference->index))
            continue;
        const InputFile *file = reference->section->file;
        Reloc reloc = section_reloc(task, reference->section, reference->index);
        Referent referent = referent_of(file, reloc.symbol);
        const void *key = referent.global ? (const void *)referent.global
                                          : (const void *)&file->elf_symbols[reloc.symbol];
        Missing *missing = strmap_get(&by_symbol, (Str){(const char *)&key, sizeof key});
        if (!missing) {
            missing = NEW(task, Missing);
            *missing = (Missing){key, referent};
            *strmap_slot(task, &by_symbol, (Str){(const char *)&missing->key, sizeof key}) =
                missing;
            VEC_PUSH(task, in_order, missing);
        }
        if (reference->needs_definition && !missing->not_for_loader)
            missing->not_for_loader = reloc.row;
        if (reference->section == missing->latest.section &&
            reference->index == missing->latest.index)
            continue;
        if (missing->count < REFERENCES_SHOWN)
            missing->shown[missing->count] = *reference;
        missing->latest = *reference;
        missing->count++;
    }
    return in_order;
}

static uint64_t offset_of(BadReference reference) {
    return section_raw_reloc(reference.section, reference.index)->r_offset;
}

static const Section *dropped_home(const Missing *missing) {
    return missing->referent.section ? missing->referent.section
                                     : lost_home(missing->referent.global);
}

static bool is_only_warning(const Link *link, const Missing *missing) {
    if (link->config->noinhibit_exec)
        return true;
    return !dropped_home(missing) && !missing->not_for_loader &&
           undefined_policy(link, missing->referent.global) == POLICY_WARN;
}

// Naming the function around a reference walks its file's symbols, so only the first messages do.
static void note_references(Task *task, const Link *link, const Missing *missing, bool in_detail) {
    for (size_t i = 0; i < min_u64(missing->count, REFERENCES_SHOWN); i++) {
        const Section *section = missing->shown[i].section;
        uint64_t offset = offset_of(missing->shown[i]);
        diag_note(task, "referenced by %s",
                  in_detail ? link_place(task, link, section, offset)
                            : section_place(task, section, offset));
    }
    if (missing->count > REFERENCES_SHOWN)
        diag_note(task, "referenced %zu more time%s", missing->count - REFERENCES_SHOWN,
                  missing->count == REFERENCES_SHOWN + 1 ? "" : "s");
}

static void report_dropped(Task *task, const Link *link, const Missing *missing) {
    const Section *home = dropped_home(missing), *user = missing->shown[0].section;
    if (diag_is_full(task))
        return;
    (is_only_warning(link, missing) ? diag_warn : diag_error)(
        task, MSG_DISCARDED_REFERENCE, "relocation refers to a symbol in a discarded section: %s",
        link_symbol_label(task, link, user->file,
                          section_raw_reloc(user, missing->shown[0].index)->r_symbol));
    diag_note(task, "defined in %s", section_label(task, home));
    const Group *group = home->group ? &home->file->groups[home->group - 1] : NULL;
    if (group && !group->is_kept)
        diag_note(task, "an earlier file has a COMDAT group '%s' too, without this symbol",
                  group->key->name);
}

static void report_undefined(Task *task, const Link *link, const Missing *missing) {
    static const char *const visibilities[] = {"", "internal ", "hidden ", "protected "};
    const Symbol *symbol = missing->referent.global;
    if (diag_is_full(task))
        return;
    (is_only_warning(link, missing) ? diag_warn : diag_error)(
        task, MSG_UNDEFINED_SYMBOL, "undefined %ssymbol: %s",
        visibilities[symbol_visibility(symbol)], link_name_label(task, link, symbol->name));
}

static void note_loader(Task *task, const Missing *missing, bool has_cause) {
    const amdgpu_reloc *row = missing->not_for_loader;
    diag_note(task, "%sthe loader cannot fill %s%s, so the link needs a definition",
              missing->referent.global->binding == STB_WEAK ? "it is weak, but " : "", row->name,
              row->form == AMDGPU_RELOC_ABS && row->bytes == 8 ? " in a read-only section" : "");
    if (has_cause)
        return;
    if (row->form == AMDGPU_RELOC_PCREL)
        diag_note(task,
                  "add the object that defines it, or reach it through the GOT (@gotpcrel32)");
    else
        diag_note(task, "add the object that defines it, or give it a value with --defsym");
}

// The names are copied, since the caller reads them after the inputs are released.
void undefined_list_name(Task *task, Link *link, StrMap *listed, Str name) {
    void **slot = strmap_slot(task, listed, name);
    if (!*slot)
        VEC_PUSH(task, link->undefined_names, *slot = arena_copy(task, name));
}

static void report_shared(Task *task, Link *link, const InputFile *file, StrMap *listed) {
    Policy policy = link->config->unresolved_shared;
    if (policy == POLICY_IGNORE || file->shared->has_dependencies)
        return;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        const Symbol *symbol = file_global(file, i);
        if (raw->st_shndx != SHN_UNDEF || ELF64_ST_BIND(raw->st_info) == STB_WEAK ||
            symbol->kind != SYMBOL_UNDEFINED)
            continue;
        undefined_list_name(task, link, listed, symbol_name(symbol));
        (policy == POLICY_WARN || link->config->noinhibit_exec ? diag_warn : diag_error)(
            task, MSG_UNDEFINED_SYMBOL, "undefined reference: %s",
            link_name_label(task, link, symbol->name));
        diag_note(task, "referenced by %s; --allow-shlib-undefined leaves it to the loader",
                  file->name);
    }
}

static NearMiss *find_near_misses(Task *task, const Link *link, MissingVec all, size_t count) {
    NearMiss *misses = RAW_ARRAY(task, NearMiss, count);
    for (size_t i = 0; i < count; i++) {
        const Missing *missing = all.items[i];
        misses[i] = (NearMiss){dropped_home(missing) ? "" : missing->referent.global->name,
                               missing->shown[0].section, offset_of(missing->shown[0])};
    }
    NearMissSearch search = near_miss_search(task, link, misses, count);
    // The members of a prepared archive are not among the inputs.
    VEC_EACH (library, link->libraries)
        VEC_EACH (definition, (*library)->prepared->definitions)
            near_miss_offer(&search, definition->name.data, definition->member->file, 0);
    return misses;
}

void undefined_report(Task *task, Link *link, BadReferenceVec references) {
    MissingVec all = group_by_symbol(task, references);
    size_t detailed = min_u64(all.count, MAX_NEAR_MISSES);
    if (task->job->error_limit && detailed && !is_only_warning(link, all.items[0]))
        detailed = min_u64(detailed, task->job->error_limit);
    const NearMiss *misses = detailed ? find_near_misses(task, link, all, detailed) : NULL;
    Causes causes = {link};
    StrMap listed = {0};
    for (size_t i = 0; i < all.count; i++) {
        const Missing *missing = all.items[i];
        (dropped_home(missing) ? report_dropped : report_undefined)(task, link, missing);
        note_references(task, link, missing, i < detailed);
        if (dropped_home(missing))
            continue;
        undefined_list_name(task, link, &listed, symbol_name(missing->referent.global));
        bool has_cause =
            causes_note(task, &causes, missing->referent.global, missing->shown[0].section->file,
                        i < detailed ? &misses[i] : &(NearMiss){0});
        if (missing->not_for_loader)
            note_loader(task, missing, has_cause);
    }
    VEC_EACH (file, link->shared_objects)
        report_shared(task, link, *file, &listed);
}
