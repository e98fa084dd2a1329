// Finds the script rule that takes each input section, and names the output section of the rest.
//
// The first rule that matches wins. The section patterns are in an index, so a section is tried
// only against the rules that its name could meet. Rules for one named file have an index of their
// own.
#include "sections/match.h"

#include "base/glob_index.h"

#include <stdio.h>

typedef struct {
    GlobIndex names;
    IndexVec owners; // By name: its match.
} Rules;

typedef struct {
    Link *link;
    Rules general;
    StrMap by_file;
    const OutputSection *failed; // When set, only the sections that it took are matched again.
} Matcher;

static const char *name_for_scripts(Task *task, const InputFile *file) {
    if (file->kind == FILE_INTERNAL)
        return "";
    if (!file->archive)
        return file->name;
    size_t size = strlen(file->archive) + strlen(file->name) + 2;
    char *name = arena_scratch(task, size);
    snprintf(name, size, "%s:%s", file->archive, file->name);
    return name;
}

static bool accepts(Task *task, const Link *link, const Match *match, const Section *section) {
    const InputRule *rule = match->rule;
    if (match->output->is_dropped || (section->flags & rule->with_flags) != rule->with_flags ||
        section->flags & rule->without_flags || (rule->outside_archives && section->file->archive))
        return false;
    // A later link must still be able to drop a group's members alone.
    if (link->config->relocatable && section->group && !output_is_discard(match->output))
        return false;
    if (text_equal(rule->file.pattern, "*") && !match->pattern->excluded_files.count)
        return true;
    const char *file = name_for_scripts(task, section->file);
    return glob_match(&rule->file, file) && !glob_match_any(&match->pattern->excluded_files, file);
}

static const Match *match_of(const Link *link, const Section *section) {
    return section->rule ? &link->layout.matches.items[section->rule - 1] : NULL;
}

static uint32_t first_match(Task *task, const Link *link, const Rules *rules,
                            const Section *section) {
    Str name = str_of(section->name);
    for (uint32_t at = 0;; at++) {
        at = glob_index_find_in(&rules->names, name, at, GLOB_NO_MATCH);
        if (at == GLOB_NO_MATCH)
            return at;
        uint32_t owner = rules->owners.items[at];
        if (accepts(task, link, &link->layout.matches.items[owner], section))
            return owner;
    }
}

static void match_section(Task *task, void *arg, Section *section) {
    const Matcher *matcher = arg;
    const Link *link = matcher->link;
    // Unwind records go wherever the linker's own .eh_frame goes.
    if (section->kind == SECTION_EH_FRAME ||
        (matcher->failed && (!section->rule || match_of(link, section)->output != matcher->failed)))
        return;
    uint32_t first = first_match(task, link, &matcher->general, section);
    const Rules *own =
        matcher->by_file.count
            ? strmap_get(&matcher->by_file, str_of(name_for_scripts(task, section->file)))
            : NULL;
    if (own)
        first = (uint32_t)min_u64(first, first_match(task, link, own, section));
    section->rule = first == GLOB_NO_MATCH ? 0 : first + 1;
}

typedef struct {
    const Link *link;
    const OutputSection *output;
    atomic_bool is_writable;
} Probe;

static void probe_section(Task *task, void *arg, Section *section) {
    (void)task;
    Probe *probe = arg;
    if (section->flags & SHF_WRITE && section->rule &&
        match_of(probe->link, section)->output == probe->output)
        probe->is_writable = true;
}

// ONLY_IF_RO and ONLY_IF_RW: an output section that fails gives its sections to later rules.
static void apply_constraints(Task *task, Matcher *matcher, uint64_t cost) {
    Link *link = matcher->link;
    VEC_EACH (statement, link->layout.statements) {
        OutputSection *output = (*statement)->output;
        if (!output || output->spec->constraint == ONLY_ALWAYS)
            continue;
        Probe probe = {link, output};
        link_for_sections(task, link, cost, probe_section, &probe);
        if (probe.is_writable == (output->spec->constraint == ONLY_IF_RW))
            continue;
        output->is_dropped = true;
        matcher->failed = output;
        link_for_sections(task, link, cost, match_section, matcher);
    }
}

static void apply_rule(Task *task, void *arg, Section *section) {
    const Link *link = arg;
    const Match *match = match_of(link, section);
    if (!match)
        return;
    section->is_kept = match->rule->keep;
    if (!output_is_discard(match->output))
        return;
    const Synthetics *made = &link->synthetic;
    bool is_symbols =
        made->symtab && (section == &made->symtab->section || section == &made->strtab->section);
    if (section == &made->shstrtab->section ||
        (is_symbols && config_keeps_relocations(link->config)))
        source_error(task, match->statement->command->place, MSG_DISCARDED_TABLE,
                     "discarding %s section is not allowed", section->name);
    section_set_state(section, SECTION_DISCARDED);
}

static void index_rules(Task *task, Matcher *matcher) {
    const Layout *layout = &matcher->link->layout;
    VEC(Rules *) all = {0};
    VEC_PUSH(task, all, &matcher->general);
    for (uint32_t i = 0; i < layout->matches.count; i++) {
        const Match *match = &layout->matches.items[i];
        Rules *rules = &matcher->general;
        if (match->rule->file.kind == GLOB_EXACT) {
            void **slot = strmap_slot(task, &matcher->by_file, str_of(match->rule->file.pattern));
            if (!*slot)
                VEC_PUSH(task, all, *slot = NEW(task, Rules));
            rules = *slot;
        }
        VEC_EACH (name, match->pattern->names) {
            VEC_PUSH(task, rules->names.globs, *name);
            VEC_PUSH(task, rules->owners, i);
        }
    }
    VEC_EACH (rules, all)
        (*rules)->names = glob_index_build(task, (*rules)->names.globs);
}

static void match_all(Task *task, Link *link) {
    Matcher matcher = {link};
    index_rules(task, &matcher);
    uint64_t cost = link->section_count * 100;
    link_for_sections(task, link, cost, match_section, &matcher);
    apply_constraints(task, &matcher, cost);
    link_for_sections(task, link, cost / 10, apply_rule, link);

    // Neither is of any use without the other.
    Synthetic *symtab = link->synthetic.symtab, *strtab = link->synthetic.strtab;
    if (symtab && !(section_is_live(&symtab->section) && section_is_live(&strtab->section))) {
        section_set_state(&symtab->section, SECTION_DISCARDED);
        section_set_state(&strtab->section, SECTION_DISCARDED);
    }
}

// Leaves out /DISCARD/ and the sections whose constraint failed, and indexes the rest by name.
static void index_outputs(Task *task, Layout *layout) {
    size_t kept = 0;
    VEC_EACH (statement, layout->statements) {
        OutputSection *output = (*statement)->output;
        if (output && (output->is_dropped || output_is_discard(output)))
            continue;
        layout->statements.items[kept++] = *statement;
        void **first = output ? strmap_slot(task, &layout->by_name, str_of(output->name)) : NULL;
        if (first && !*first)
            *first = output;
    }
    layout->statements.count = kept;
}

void match_sections(Task *task, Link *link) {
    if (link->layout.matches.count)
        match_all(task, link);
    index_outputs(task, &link->layout);
}

const char *match_output_name(const Link *link, const Section *section) {
    // A longer stem comes before any that starts it.
    static const char *const stems[] = {
        ".text.hot",   ".text.unknown", ".text.unlikely", ".text.startup", ".text.exit",
        ".text.split", ".text",         ".rodata",        ".data.rel.ro",  ".data",
        ".bss.rel.ro", ".bss",          ".init_array",    ".fini_array",   ".gcc_except_table",
        ".ctors",      ".dtors",
    };
    enum { TEXT = 6 }; // The stems before it are for -z keep-text-section-prefix.
    const Config *config = link->config;
    const char *name = section->name;
    if (section->rule)
        return match_of(link, section)->output->name;
    if (config->relocatable)
        return name;
    bool uses_stems = !link->script.has_sections;
    size_t first = config->keep_text_section_prefix ? 0 : TEXT;
    if (uses_stems && section->is_text && first == TEXT)
        return stems[TEXT];
    for (size_t i = first; uses_stems && name[0] == '.' && i < COUNT(stems); i++)
        if (name[1] == stems[i][1] && section_name_has_stem(name, stems[i]))
            return stems[i];
    return text_equal(name, "COMMON") ? ".bss" : name;
}
