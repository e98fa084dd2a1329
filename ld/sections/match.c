// Finds the script rule that takes each input section, and names the output section of the rest.
//
// The first rule that matches places a section, and any KEEP that matches keeps it. Trying every
// rule on every section would cost their product, so the rules are grouped by their file pattern.
// An index of those patterns gives each file its groups, once, and in each group an index of the
// section patterns gives the rules that a section's name could meet.
#include "sections/match.h"

#include "base/glob_index.h"

// The different section patterns, in the order in which the script first has them.
typedef struct {
    GlobIndex names;
    VEC(IndexVec *) matches; // By name: those that have it, as indices into Layout.matches.
    StrMap by_text;          // The same lists.
} Patterns;

// The rules with one file pattern.
typedef struct {
    Patterns all, kept;
} RuleGroup;

typedef VEC(RuleGroup *) RuleGroupVec;

typedef struct {
    Str name; // As file patterns see it: "archive:member" for a member.
    RuleGroupVec groups;
} FileRules;

// The EXCLUDE_FILE lists of one match.
typedef struct {
    GlobIndex of_rule, of_pattern;
} Exclusions;

typedef struct {
    Link *link;
    RuleGroupVec groups;
    GlobIndex file_patterns;      // By group.
    Exclusions *exclusions;       // By match.
    FileRules *files;             // By ordinal, and then the internal file's.
    const OutputSection *dropped; // When set, only the sections that it took are matched again.
} Matcher;

static const FileRules *rules_of(const Matcher *matcher, const InputFile *file) {
    return &matcher
                ->files[file->kind == FILE_INTERNAL ? matcher->link->objects.count : file->ordinal];
}

static void find_groups(Task *task, void *arg, size_t item) {
    const Matcher *matcher = arg;
    const FileVec *objects = &matcher->link->objects;
    const InputFile *file = item < objects->count ? objects->items[item] : NULL;
    FileRules *rules = &matcher->files[item];
    rules->name = str_of(!file           ? ""
                         : file->archive ? text_printf(task, "%s:%s", file->archive, file->name)
                                         : file->name);
    for (uint32_t at = 0; (at = glob_index_find_in(&matcher->file_patterns, rules->name, at,
                                                   GLOB_NO_MATCH)) != GLOB_NO_MATCH;
         at++)
        VEC_PUSH(task, rules->groups, matcher->groups.items[at]);
}

// For a match whose file and section patterns fit.
static bool accepts(const Matcher *matcher, uint32_t index, const Section *section, bool to_keep) {
    const Match *match = &matcher->link->layout.matches.items[index];
    const InputRule *rule = match->rule;
    if ((section->flags & rule->with_flags) != rule->with_flags ||
        section->flags & rule->without_flags || (rule->outside_archives && section->file->archive))
        return false;
    // Under -r a group's members stay apart, so that a later link can still drop them.
    bool stays_apart =
        matcher->link->config->relocatable && section->group && !output_is_discard(match->output);
    if (!to_keep && (match->output->is_dropped || stays_apart))
        return false;
    Str file = rules_of(matcher, section->file)->name;
    return glob_index_find(&matcher->exclusions[index].of_rule, file) == GLOB_NO_MATCH &&
           glob_index_find(&matcher->exclusions[index].of_pattern, file) == GLOB_NO_MATCH;
}

// The index of the first match that takes the section, or that keeps it; else GLOB_NO_MATCH.
static uint32_t first_match(const Matcher *matcher, const Section *section, bool to_keep) {
    Str name = str_of(section->name);
    uint32_t first = GLOB_NO_MATCH;
    VEC_EACH (group, rules_of(matcher, section->file)->groups) {
        const Patterns *patterns = to_keep ? &(*group)->kept : &(*group)->all;
        for (uint32_t at = 0;
             at < patterns->matches.count && patterns->matches.items[at]->items[0] < first; at++) {
            at = glob_index_find_in(&patterns->names, name, at, GLOB_NO_MATCH);
            if (at == GLOB_NO_MATCH)
                break;
            const IndexVec *matches = patterns->matches.items[at];
            for (size_t i = 0; i < matches->count && matches->items[i] < first; i++)
                if (accepts(matcher, matches->items[i], section, to_keep))
                    first = matches->items[i];
        }
    }
    return first;
}

static const Match *match_of(const Link *link, const Section *section) {
    return section->rule ? &link->layout.matches.items[section->rule - 1] : NULL;
}

static void match_section(Task *task, void *arg, Section *section) {
    (void)task;
    const Matcher *matcher = arg;
    const Link *link = matcher->link;
    // Unwind records go wherever the linker's own .eh_frame goes.
    if (section->kind == SECTION_EH_FRAME ||
        (matcher->dropped &&
         (!section->rule || match_of(link, section)->output != matcher->dropped)))
        return;
    uint32_t first = first_match(matcher, section, false);
    section->rule = first == GLOB_NO_MATCH ? 0 : first + 1;
    if (link->config->gc_sections && !matcher->dropped)
        section->is_kept = first_match(matcher, section, true) != GLOB_NO_MATCH;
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
        if (!output || output->is_dropped || output->spec->constraint == ONLY_ALWAYS)
            continue;
        Probe probe = {link, output};
        link_for_sections(task, link, cost, probe_section, &probe);
        bool holds = probe.is_writable == (output->spec->constraint == ONLY_IF_RW);
        OutputSection *dropped = holds ? output->fallback : output;
        if (!dropped)
            continue;
        dropped->is_dropped = true;
        matcher->dropped = dropped;
        link_for_sections(task, link, cost, match_section, matcher);
    }
}

static void apply_discard(Task *task, void *arg, Section *section) {
    const Link *link = arg;
    const Match *match = match_of(link, section);
    if (!match || !output_is_discard(match->output))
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

static void add_patterns(Task *task, Patterns *patterns, const Match *match, uint32_t index) {
    VEC_EACH (name, match->pattern->names) {
        void **matches = strmap_slot(task, &patterns->by_text, str_of(name->pattern));
        if (!*matches) {
            VEC_PUSH(task, patterns->names.globs, *name);
            VEC_PUSH(task, patterns->matches, *matches = NEW(task, IndexVec));
        }
        VEC_PUSH(task, *(IndexVec *)*matches, index);
    }
}

static void index_rules(Task *task, Matcher *matcher) {
    const Layout *layout = &matcher->link->layout;
    StrMap by_name = {0}, by_wildcard = {0}; // A quoted "*" is a name.
    GlobVec files = {0};
    matcher->exclusions = RAW_ARRAY(task, Exclusions, layout->matches.count);
    for (uint32_t i = 0; i < layout->matches.count; i++) {
        const Match *match = &layout->matches.items[i];
        const InputRule *rule = match->rule;
        void **slot = strmap_slot(task, rule->file.kind == GLOB_EXACT ? &by_name : &by_wildcard,
                                  str_of(rule->file.pattern));
        if (!*slot) {
            VEC_PUSH(task, matcher->groups, *slot = NEW(task, RuleGroup));
            VEC_PUSH(task, files, rule->file);
        }
        RuleGroup *group = *slot;
        add_patterns(task, &group->all, match, i);
        if (rule->keep)
            add_patterns(task, &group->kept, match, i);
        matcher->exclusions[i] = (Exclusions){
            i > 0 && match[-1].rule == rule ? matcher->exclusions[i - 1].of_rule
                                            : glob_index_build(task, rule->excluded_files),
            glob_index_build(task, match->pattern->excluded_files)};
    }
    matcher->file_patterns = glob_index_build(task, files);
    VEC_EACH (group, matcher->groups) {
        (*group)->all.names = glob_index_build(task, (*group)->all.names.globs);
        (*group)->kept.names = glob_index_build(task, (*group)->kept.names.globs);
    }
}

static void match_all(Task *task, Link *link) {
    Matcher matcher = {link};
    index_rules(task, &matcher);
    uint64_t cost = link->section_count * 100;
    size_t files = link->objects.count + 1;
    matcher.files = NEW_ARRAY(task, FileRules, files);
    parallel_for(task, files, files * 200, find_groups, &matcher);
    link_for_sections(task, link, cost, match_section, &matcher);
    apply_constraints(task, &matcher, cost);
    link_for_sections(task, link, cost / 10, apply_discard, link);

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
    if (config->relocatable || section->is_debug)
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
