// Gives each definition its version, or makes it local, as version scripts say, and marks the
// symbols that dynamic lists name.
//
// As in ld.lld, a plain name beats every wildcard, and every other wildcard beats "*". Among
// names the first wins; among wildcards the last node does, and in a node "global" does.
// A version in the symbol's own name beats them all, unless the script makes it local.
#include "symbols/versions.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/glob_index.h"

enum { MATCH_COST = 40, DEMANGLE_COST = 1000 };

// One side of a node, or the dynamic list.
typedef struct {
    const SymbolPatternVec *patterns;
    const char *node; // Null if anonymous.
    uint16_t version;
} Side;

typedef struct {
    const SymbolPattern *pattern;
    const Side *side;
    uint32_t rank;        // Of a wildcard: the least wins.
    atomic_bool is_found; // Of a C++ name.
} Rule;

typedef struct {
    VEC(const Rule *) rules;
    GlobVec globs;
    GlobIndex index;
} Wildcards;

// The patterns that the symbol table cannot look up.
typedef struct {
    StrMap cxx_names;
    VEC(Rule *) cxx_rules;
    Wildcards plain, cxx;
    uint32_t wildcard_count;
} Matcher;

// Indices into a Wildcards.
typedef struct {
    uint32_t first, end;
} RuleRange;

// A named node, with the ranges of its wildcards.
typedef struct {
    uint16_t version;
    RuleRange plain, cxx, stars; // The last is in `plain` too, but after those of all nodes.
} Named;

typedef struct {
    Link *link;
    VEC(Side) sides; // Two for each node: global, then local.
    StrMap named;
    StrMap excluded_libs; // A set.
    Matcher versions, listed;
    bool has_versioned_names;
} Versioning;

static const char *side_label(const Side *side) {
    return side->version == VER_NDX_LOCAL ? "local" : side->node ? side->node : "global";
}

static Rule *new_rule(Task *task, const SymbolPattern *pattern, const Side *side) {
    Rule *rule = NEW(task, Rule);
    rule->pattern = pattern;
    rule->side = side;
    return rule;
}

static void add_cxx_name(Task *task, Matcher *matcher, const SymbolPattern *pattern,
                         const Side *side) {
    if (side->node) { // For name@node, which no other node's names match.
        const char *versioned = text_printf(task, "%s@%s", pattern->glob.pattern, side->node);
        void **own = strmap_slot(task, &matcher->cxx_names, str_of(versioned));
        *own = *own ? *own : new_rule(task, pattern, side);
    }
    void **slot = strmap_slot(task, &matcher->cxx_names, str_of(pattern->glob.pattern));
    if (*slot)
        return;
    *slot = new_rule(task, pattern, side);
    VEC_PUSH(task, matcher->cxx_rules, *slot);
}

static void add_wildcards(Task *task, Matcher *matcher, const Side *side, bool stars) {
    VEC_EACH (pattern, *side->patterns) {
        if (pattern->glob.kind == GLOB_EXACT || text_equal(pattern->glob.pattern, "*") != stars)
            continue;
        Rule *rule = new_rule(task, pattern, side);
        rule->rank = matcher->wildcard_count++;
        Wildcards *wildcards = pattern->is_cxx && !stars ? &matcher->cxx : &matcher->plain;
        VEC_PUSH(task, wildcards->rules, rule);
        VEC_PUSH(task, wildcards->globs, pattern->glob);
    }
}

static void index_wildcards(Task *task, Matcher *matcher) {
    matcher->plain.index = glob_index_build(task, matcher->plain.globs);
    matcher->cxx.index = glob_index_build(task, matcher->cxx.globs);
}

static bool needs_demangling(const Matcher *matcher) {
    return matcher->cxx_rules.count || matcher->cxx.rules.count;
}

static bool is_empty(const Matcher *matcher) {
    return !matcher->cxx_rules.count && !matcher->wildcard_count;
}

static const Rule *find_wildcard(const Wildcards *wildcards, Str name, RuleRange range) {
    uint32_t found = glob_index_find_in(&wildcards->index, name, range.first, range.end);
    return found == GLOB_NO_MATCH ? NULL : wildcards->rules.items[found];
}

static const Rule *better_of(const Rule *a, const Rule *b) {
    return b && (!a || b->rank < a->rank) ? b : a;
}

static const Rule *find_cxx_name(const Matcher *matcher, Str demangled) {
    Rule *rule = strmap_get(&matcher->cxx_names, demangled);
    if (rule)
        atomic_store_explicit(&rule->is_found, true, memory_order_relaxed);
    return rule;
}

static const Rule *find_rule(const Matcher *matcher, Str name, Str demangled) {
    const Rule *exact = find_cxx_name(matcher, demangled);
    if (exact)
        return exact;
    RuleRange all = {0, GLOB_NO_MATCH};
    return better_of(find_wildcard(&matcher->plain, name, all),
                     find_wildcard(&matcher->cxx, demangled, all));
}

static void add_node(Task *task, Versioning *state, const VersionNode *node) {
    uint16_t version = VER_NDX_GLOBAL;
    if (node->name) {
        if (FIRST_NAMED_VERSION + state->named.count > MAX_VERSION)
            source_fail(task, node->place, MSG_SCRIPT_LIMIT, "more than %d versions",
                        MAX_VERSION - VER_NDX_GLOBAL);
        version = (uint16_t)(FIRST_NAMED_VERSION + state->named.count);
        void **slot = strmap_slot(task, &state->named, str_of(node->name));
        if (*slot)
            source_fail(task, node->place, MSG_DUPLICATE_VERSION, "version %s is already defined",
                        node->name);
        Named *named = *slot = NEW(task, Named);
        named->version = version;
    }
    VEC_PUSH(task, state->sides, (Side){&node->globals, node->name, version});
    VEC_PUSH(task, state->sides, (Side){&node->locals, node->name, VER_NDX_LOCAL});
}

// An archive member that was not needed counts, as in ld.lld.
static bool is_available(const Symbol *symbol) {
    return symbol && (symbol_is_defined(symbol) ||
                      (symbol->kind != SYMBOL_SHARED && symbol->provider != NULL));
}

static void report_missing(Task *task, const Link *link, const SymbolPattern *pattern,
                           const Side *side) {
    if (link->config->allow_undefined_version)
        return;
    // The message has no line number: finding one reads the script, and there may be thousands.
    diag_error(task, MSG_UNDEFINED_VERSION_SYMBOL,
               "%s: version script assignment of '%s' to symbol '%s' failed: symbol not defined",
               pattern->place.source->name, side_label(side), pattern->glob.pattern);
    diag_note(task, "remove the name, or link with --undefined-version");
}

static bool assign_name(Task *task, Link *link, const char *name, const SymbolPattern *pattern,
                        const Side *side) {
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    if (!symbol || !symbol_is_defined(symbol))
        return is_available(symbol);
    if (!symbol_has(symbol, SYMBOL_VERSIONED)) {
        symbol_mark(symbol, SYMBOL_VERSIONED);
        symbol->version = side->version;
    } else if (symbol->version != side->version) {
        diag_warn(task, MSG_VERSION_REASSIGNED,
                  "%s: attempt to reassign symbol '%s' to '%s'; its first mention holds",
                  pattern->place.source->name, name, side_label(side));
    }
    return true;
}

static void assign_names(Task *task, Versioning *state, const Side *side) {
    VEC_EACH (pattern, *side->patterns) {
        if (pattern->glob.kind != GLOB_EXACT)
            continue;
        if (pattern->is_cxx) {
            add_cxx_name(task, &state->versions, pattern, side);
            continue;
        }
        const char *name = pattern->glob.pattern;
        bool is_found = assign_name(task, state->link, name, pattern, side);
        if (side->node && state->has_versioned_names)
            is_found |= assign_name(task, state->link, text_printf(task, "%s@%s", name, side->node),
                                    pattern, side);
        if (!is_found)
            report_missing(task, state->link, pattern, side);
    }
}

static void read_versions(Task *task, Versioning *state) {
    VEC_EACH (node, state->link->script.versions)
        add_node(task, state, node);
    // The one exception to the order of the text: an anonymous node's locals come first.
    for (size_t i = 0; i < state->sides.count; i++)
        assign_names(task, state, &state->sides.items[state->sides.items[i].node ? i : i ^ 1]);

    Matcher *matcher = &state->versions;
    for (int stars = 0; stars < 2; stars++) {
        for (size_t i = state->sides.count; i > 0; i -= 2) {
            const Side *sides = &state->sides.items[i - 2];
            uint32_t plain = (uint32_t)matcher->plain.rules.count;
            uint32_t cxx = (uint32_t)matcher->cxx.rules.count;
            add_wildcards(task, matcher, &sides[0], stars);
            add_wildcards(task, matcher, &sides[1], stars);
            Named *named = sides->node ? strmap_get(&state->named, str_of(sides->node)) : NULL;
            if (named)
                *(stars ? &named->stars : &named->plain) =
                    (RuleRange){plain, (uint32_t)matcher->plain.rules.count};
            if (named && !stars)
                named->cxx = (RuleRange){cxx, (uint32_t)matcher->cxx.rules.count};
        }
    }
    index_wildcards(task, matcher);
}

static void list_symbol(Symbol *symbol) {
    if (symbol && symbol_is_defined(symbol))
        symbol_mark(symbol, SYMBOL_LISTED | SYMBOL_WANTS_EXPORT);
}

static void read_dynamic_list(Task *task, Versioning *state) {
    Link *link = state->link;
    SymbolPatternVec *patterns = NEW(task, SymbolPatternVec);
    VEC_EACH (pattern, link->script.dynamic_list)
        VEC_PUSH(task, *patterns, *pattern);
    VEC_EACH (text, link->config->export_symbols)
        VEC_PUSH(task, *patterns,
                 (SymbolPattern){script_option_glob(task, "--export-dynamic-symbol", *text)});
    Side *side = NEW(task, Side);
    side->patterns = patterns;

    VEC_EACH (pattern, *patterns) {
        if (pattern->glob.kind == GLOB_EXACT && pattern->is_cxx)
            add_cxx_name(task, &state->listed, pattern, side);
        else if (pattern->glob.kind == GLOB_EXACT)
            list_symbol(symbol_table_find(&link->symbols, str_of(pattern->glob.pattern)));
    }
    add_wildcards(task, &state->listed, side, false);
    add_wildcards(task, &state->listed, side, true);
    index_wildcards(task, &state->listed);
}

// For a symbol with a version in its name, which no plain name of the script has matched. A C++
// name in any node can hide name@@version. Only its `own` node can hide name@version, by wildcards
// too.
static bool is_made_local(Task *task, const Versioning *state, const Symbol *symbol,
                          const Named *own, const char *version) {
    const Matcher *matcher = &state->versions;
    Str name = symbol_name(symbol);
    const char *cxx = needs_demangling(matcher) ? demangle(task, symbol->name) : symbol->name;
    const Rule *rule =
        find_cxx_name(matcher, str_of(own ? text_printf(task, "%s@%s", cxx, version) : cxx));
    if (!rule && own)
        rule = better_of(better_of(find_wildcard(&matcher->plain, name, own->plain),
                                   find_wildcard(&matcher->cxx, str_of(cxx), own->cxx)),
                         find_wildcard(&matcher->plain, name, own->stars));
    return rule && rule->side->version == VER_NDX_LOCAL;
}

// `suffix` is "@version" or "@@version", within `raw`.
static void take_own_version(Task *task, const Versioning *state, Symbol *symbol, const char *raw,
                             const char *suffix) {
    bool is_default = suffix[1] == '@';
    const char *version = suffix + 1 + is_default;
    symbol->name_size = (uint32_t)(suffix - raw);
    symbol->name = arena_copy(task, (Str){raw, symbol->name_size});
    if (!symbol_is_defined(symbol) || symbol->version == VER_NDX_LOCAL || !*version)
        return;
    const Named *named = strmap_get(&state->named, str_of(version));
    if (!named) {
        if (state->link->config->shared) {
            diag_error(task, MSG_UNDEFINED_VERSION, "%s: symbol %s has undefined version %s",
                       file_label(task, symbol->file), raw, version);
            diag_note(task, "define the version in a version script");
        }
        return;
    }
    bool is_local = !symbol_has(symbol, SYMBOL_VERSIONED) &&
                    is_made_local(task, state, symbol, is_default ? NULL : named, version);
    symbol->version = is_local ? VER_NDX_LOCAL : named->version;
    if (!is_default && !is_local)
        symbol_mark(symbol, SYMBOL_HIDDEN_VERSION);
}

// Reports a reference to name@version that nothing defines. It cannot be left to the loader, which
// would look for a name with an @ in it.
static void report_unbound(Task *task, const Symbol *symbol) {
    if (symbol->binding == STB_WEAK || symbol_has(symbol, SYMBOL_WRAPPED))
        return;
    diag_error(task, MSG_UNDEFINED_SYMBOL, "undefined symbol: %s", symbol->name);
    diag_note(task, "referenced by %s", file_label(task, symbol->file));
    diag_note(task, "no input defines this version, or has it as the default one");
}

static void match_symbol(Task *task, const Versioning *state, Symbol *symbol,
                         bool has_own_version) {
    Str name = symbol_name(symbol), demangled = name;
    if (needs_demangling(&state->versions) || needs_demangling(&state->listed))
        demangled = str_of(demangle(task, symbol->name));
    if (has_own_version || symbol_has(symbol, SYMBOL_VERSIONED)) {
        find_cxx_name(&state->versions, demangled); // So that it does not count as missing.
    } else {
        const Rule *rule = find_rule(&state->versions, name, demangled);
        if (rule) {
            symbol->version = rule->side->version;
            symbol_mark(symbol, SYMBOL_VERSIONED);
        }
    }
    if (!is_empty(&state->listed) && find_rule(&state->listed, name, demangled))
        list_symbol(symbol);
}

static bool is_excluded(const Versioning *state, const InputFile *file) {
    if (!file->archive)
        return false;
    const char *base_name = file->archive + path_directory(file->archive).size;
    return strmap_get(&state->excluded_libs, STR("ALL")) ||
           strmap_get(&state->excluded_libs, str_of(base_name));
}

static void visit_range(Task *task, const Versioning *state, const FileRange *range) {
    const InputFile *file = range->file;
    bool excluded = is_excluded(state, file);
    for (uint32_t i = (uint32_t)max_u64(range->first, file->first_global); i < range->end; i++) {
        Symbol *symbol = file_own_global(file, i);
        if (!symbol)
            continue;
        const char *raw = file->has_versioned_names ? file_symbol_name(file, i) : NULL;
        const char *suffix = raw ? strchr(raw, '@') : NULL;
        if (suffix && symbol->kind == SYMBOL_UNDEFINED && suffix[1] && suffix[1] != '@')
            report_unbound(task, symbol);
        else if (suffix && symbol->kind != SYMBOL_UNDEFINED)
            take_own_version(task, state, symbol, raw, suffix);
        if (!symbol_is_defined(symbol))
            continue;
        match_symbol(task, state, symbol, suffix != NULL);
        if (excluded)
            symbol->version = VER_NDX_LOCAL;
    }
}

static void visit_item(Task *task, void *arg, size_t item) {
    const Versioning *state = arg;
    visit_range(task, state, &state->link->symbol_ranges.items[item]);
}

void assign_versions(Task *task, Link *link) {
    const Config *config = link->config;
    Versioning state = {link};
    VEC_EACH (file, link->objects)
        state.has_versioned_names |= (*file)->has_versioned_names;
    if (link->script.versions.count)
        read_versions(task, &state);
    if (link->script.dynamic_list.count || config->export_symbols.count)
        read_dynamic_list(task, &state);
    if (is_empty(&state.versions) && is_empty(&state.listed) && !state.has_versioned_names &&
        !config->excluded_libs.count)
        return;

    VEC_EACH (name, config->excluded_libs)
        *strmap_slot(task, &state.excluded_libs, str_of(*name)) = link;
    bool demangles = needs_demangling(&state.versions) || needs_demangling(&state.listed);
    parallel_for(task, link->symbol_ranges.count,
                 link->global_count * (demangles ? DEMANGLE_COST : MATCH_COST), visit_item, &state);
    visit_range(task, &state, &(FileRange){link->internal, 0, link->internal->symbol_count});
    VEC_EACH (rule, state.versions.cxx_rules)
        if (!atomic_load(&(*rule)->is_found))
            report_missing(task, link, (*rule)->pattern, (*rule)->side);
}
