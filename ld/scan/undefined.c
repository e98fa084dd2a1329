// The messages start with ld.lld's words, which people search for.
#include "scan/undefined.h"

#include "base/demangle.h"

// Naming the function around a reference walks its file's symbols, so not for every message.
enum { REFERENCES_SHOWN = 3, DETAILED_MESSAGES = 200 };

typedef struct {
    const DynReloc *shown[REFERENCES_SHOWN];
    size_t count;
} Missing;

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

static void report_dropped(Task *task, const char *name, const Section *home) {
    diag_error(task, MSG_DISCARDED_REFERENCE,
               "relocation refers to a symbol in a discarded section: %s", name);
    diag_note(task, "defined in %s", section_label(task, home));
    const Group *group = home->group ? &home->file->groups[home->group - 1] : NULL;
    if (group && !group->is_kept)
        diag_note(task, "an earlier file has a COMDAT group '%s' too, without this symbol",
                  group->key->name);
}

void undefined_report_discarded(Task *task, const Link *link, DynReloc reference,
                                const Section *home) {
    report_dropped(task, link_symbol_label(task, link, reference.file, reference.local), home);
    diag_note(task, "referenced by %s", section_place(task, reference.section, reference.offset));
}

// C++ code that calls a C function without extern "C" is the commonest near miss.
static void suggest_c_name(Task *task, const Link *link, const Symbol *symbol) {
    const char *plain = demangle(task, symbol->name);
    const Symbol *other = symbol_table_find(&link->symbols, (Str){plain, strcspn(plain, "(")});
    if (other && other != symbol && symbol_is_defined(other))
        diag_note(task, "did you mean to declare %s as extern \"C\"? It is defined in %s",
                  other->name, file_label(task, other->file));
}

static void report_missing(Task *task, const Link *link, const Missing *missing, bool in_detail) {
    static const char *const visibilities[] = {"", "internal ", "hidden ", "protected "};
    const Symbol *symbol = missing->shown[0]->global;
    const char *name = link_name_label(task, link, symbol->name);
    if (lost_home(symbol))
        report_dropped(task, name, lost_home(symbol));
    else
        (undefined_policy(link, symbol) == POLICY_WARN ? diag_warn : diag_error)(
            task, MSG_UNDEFINED_SYMBOL, "undefined %ssymbol: %s",
            visibilities[symbol_visibility(symbol)], name);
    for (size_t i = 0; i < min_u64(missing->count, REFERENCES_SHOWN); i++) {
        const DynReloc *word = missing->shown[i];
        diag_note(task, "referenced by %s",
                  in_detail ? link_place(task, link, word->section, word->offset)
                            : section_place(task, word->section, word->offset));
    }
    if (missing->count > REFERENCES_SHOWN)
        diag_note(task, "referenced %zu more times", missing->count - REFERENCES_SHOWN);
    suggest_c_name(task, link, symbol);
}

static void report_shared(Task *task, const Link *link, const InputFile *file) {
    Policy policy = link->config->unresolved_shared;
    if (policy == POLICY_IGNORE || file->shared->has_dependencies)
        return;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        const Symbol *symbol = file_global(file, i);
        if (raw->st_shndx != SHN_UNDEF || ELF64_ST_BIND(raw->st_info) == STB_WEAK ||
            symbol->kind != SYMBOL_UNDEFINED)
            continue;
        (policy == POLICY_WARN ? diag_warn : diag_error)(task, MSG_UNDEFINED_SYMBOL,
                                                         "undefined reference: %s",
                                                         link_name_label(task, link, symbol->name));
        diag_note(task, "referenced by %s; --allow-shlib-undefined leaves it to the loader",
                  file->name);
    }
}

void undefined_report(Task *task, const Link *link, const DynRelocLists *references) {
    StrMap by_name = {0};
    VEC(Missing *) in_order = {0};
    VEC_EACH (list, *references) {
        VEC_EACH (word, *list) {
            void **slot = strmap_slot(task, &by_name, symbol_name(word->global));
            if (!*slot) {
                *slot = NEW(task, Missing);
                VEC_PUSH(task, in_order, *slot);
            }
            Missing *missing = *slot;
            if (missing->count < REFERENCES_SHOWN)
                missing->shown[missing->count] = word;
            missing->count++;
        }
    }
    for (size_t i = 0; i < in_order.count; i++)
        report_missing(task, link, in_order.items[i], i < DETAILED_MESSAGES);
    VEC_EACH (file, link->shared_objects)
        report_shared(task, link, *file);
}
