// --why-live: the chain of references from a symbol back to a root of --gc-sections.
#include "output/report_parts.h"

#include "base/glob_index.h"

// By section ordinal, a symbol that makes the section a root.
static const Symbol **find_root_symbols(Task *task, const Link *link) {
    const Symbol **roots = NEW_ARRAY(task, const Symbol *, link->section_count);
    VEC_EACH (root, link->roots)
        if ((*root)->kind == SYMBOL_DEFINED && section_is_input((*root)->section))
            roots[(*root)->section->ordinal] = *root;
    VEC_EACH (each, link->objects) {
        for (uint32_t i = (*each)->first_global; i < (*each)->symbol_count; i++) {
            const Symbol *symbol = file_own_global(*each, i);
            if (symbol && symbol->kind == SYMBOL_DEFINED && section_is_input(symbol->section) &&
                symbol_has(symbol, SYMBOL_EXPORTED) && !roots[symbol->section->ordinal])
                roots[symbol->section->ordinal] = symbol;
        }
    }
    return roots;
}

static const char *root_reason(Task *task, const Link *link, const Section *section,
                               const Symbol *symbol) {
    if (!symbol)
        return section->is_kept                  ? "KEEP in the linker script"
               : section->flags & SHF_GNU_RETAIN ? "SHF_GNU_RETAIN"
               : !(section->flags & SHF_ALLOC)   ? "it is not loaded"
                                                 : "its type or name";
    const char *role = link->entry_name && text_equal(symbol->name, link->entry_name)
                           ? "is the entry point"
                       : symbol_has(symbol, SYMBOL_EXPORTED) ? "is exported"
                                                             : "is named by an option or a script";
    return text_printf(task, "%s %s", link_name_label(task, link, symbol->name), role);
}

// Many symbols may hang on one long chain. Printing it whole for each would take the square of its
// length, so past this many links a chain ends where an earlier one has been.
enum { LINKS_ALWAYS_SHOWN = 16 };

static void add_chain(Task *task, Buffer *out, const Link *link, const Symbol **roots,
                      bool *is_shown, const Section *section) {
    report_line(task, out, ">>> in live section: %s", section_label(task, section));
    size_t links = 0;
    for (const Section *from; (from = link->reached_from[section->ordinal]) && from != section;) {
        if (links++ >= LINKS_ALWAYS_SHOWN && is_shown[section->ordinal]) {
            report_line(task, out, ">>> and so on, as shown above");
            return;
        }
        is_shown[section->ordinal] = true;
        section = from;
        report_line(task, out, ">>> referenced by: %s", section_label(task, section));
    }
    report_line(task, out, ">>> a root: %s",
                root_reason(task, link, section, roots[section->ordinal]));
}

Buffer why_live_text(Task *task, const Link *link) {
    Buffer out = {0};
    if (!link->config->gc_sections || !link->reached_from) {
        diag_warn(task, MSG_WHY_LIVE_WITHOUT_GC,
                  "--why-live has nothing to explain: without --gc-sections every section is live");
        return out;
    }
    GlobVec globs = {0};
    VEC_EACH (pattern, link->config->why_live)
        VEC_PUSH(task, globs, script_option_glob(task, "--why-live", *pattern));
    GlobIndex index = glob_index_build(task, globs);
    const Symbol **roots = find_root_symbols(task, link);
    bool *is_shown = NEW_ARRAY(task, bool, link->section_count);

    VEC_EACH (each, link->objects) {
        const InputFile *file = *each;
        for (uint32_t i = 1; i < file->symbol_count; i++) {
            if (i >= file->first_global && !file_own_global(file, i))
                continue;
            Referent referent = i < file->first_global ? referent_of(file, i)
                                                       : referent_of_global(file_global(file, i));
            const char *name = file_symbol_name(file, i);
            if (!section_is_input(referent.section) || referent.is_section ||
                !section_has_address(referent.section) ||
                glob_index_find(&index, str_of(name)) == GLOB_NO_MATCH)
                continue;
            report_line(task, &out, "live symbol: %s:(%s)", file_label(task, file),
                        link_name_label(task, link, name));
            add_chain(task, &out, link, roots, is_shown, referent.section);
        }
    }
    return out;
}
