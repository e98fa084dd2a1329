// Refers to the symbols that options and scripts name, which loads their archive members and makes
// them roots for --gc-sections.
//
// A PROVIDE is used only if something wants its name, and only then are the names in its
// expression wanted, which may call for further PROVIDEs.
#include "symbols/roots.h"

#include "base/glob_index.h"
#include "symbols/libraries.h"
#include "symbols/resolve.h"

typedef VEC(const Expr *) ExprVec;

typedef struct {
    Task *task;
    Link *link;
    VEC(const Command *) assignments; // All those to symbols, in order.
    StrMap unused_provides;           // By name: an ExprVec.
    StrMap assigned;                  // The names that an earlier assignment is sure to define.
    ExprVec pending;                  // Expressions whose names are wanted.
    size_t done;                      // Of `pending`.
    ExprVec stack;                    // Of the walk over one expression.
} ScriptWalk;

static Symbol *add_root(Task *task, Link *link, const char *name, const char *option) {
    Symbol *symbol = resolve_reference(task, link, name, STB_GLOBAL, option);
    VEC_PUSH(task, link->roots, symbol);
    return symbol;
}

// Whether a loaded file mentions the name, or a lazy one offers it.
static bool is_known(Task *task, Link *link, const char *name) {
    libraries_provide_name(task, link, name);
    const Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    return symbol && (symbol->kind != SYMBOL_UNSEEN || symbol->provider);
}

void roots_add_early(Task *task, Link *link) {
    VEC_EACH (name, link->config->undefined)
        add_root(task, link, *name, "<internal>");
    VEC_EACH (name, link->script.externs)
        add_root(task, link, *name, "<internal>");
}

static void add_if_matched(Task *task, Link *link, const GlobIndex *globs, const Symbol *symbol) {
    if (glob_index_find(globs, symbol_name(symbol)) != GLOB_NO_MATCH)
        add_root(task, link, symbol->name, "--undefined-glob");
}

static void add_glob_matches(Task *task, Link *link) {
    GlobVec patterns = {0};
    VEC_EACH (pattern, link->config->undefined_globs)
        VEC_PUSH(task, patterns, script_option_glob(task, "--undefined-glob", *pattern));
    GlobIndex globs = glob_index_build(task, patterns);
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        for (size_t i = 0; i < input->indexed_count; i++)
            add_if_matched(task, link, &globs, input->indexed_symbols[i]);
        if (input->indexed_count || file->kind == FILE_SHARED)
            continue;
        for (uint32_t i = file->first_global; i < file->symbol_count; i++)
            if (file->elf_symbols[i].st_shndx != SHN_UNDEF)
                add_if_matched(task, link, &globs, file_global(file, i));
    }
}

static void add_wrap(Task *task, Link *link, const char *name) {
    if (!is_known(task, link, name))
        return;
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    unsigned binding = symbol_is_defined(symbol) ? STB_GLOBAL : symbol->binding;
    Symbol *wrapper =
        resolve_reference(task, link, text_printf(task, "__wrap_%s", name), binding, "--wrap");
    const Symbol *real =
        symbol_table_find(&link->symbols, str_of(text_printf(task, "__real_%s", name)));
    if (real && real->kind != SYMBOL_UNSEEN)
        resolve_reference(task, link, name, real->binding, "--wrap");
    symbol_mark(symbol, SYMBOL_WRAPPED);
    symbol_mark(wrapper, SYMBOL_WRAPPED);
}

static void collect(ScriptWalk *walk, const CommandVec *commands, bool may_be_left_out);

static void collect_output(ScriptWalk *walk, const OutputSpec *spec) {
    const Expr *parts[] = {spec->address,  spec->load_address, spec->align,
                           spec->subalign, spec->fill,         spec->type};
    for (size_t i = 0; i < COUNT(parts); i++)
        VEC_PUSH(walk->task, walk->pending, parts[i]);
    collect(walk, &spec->commands,
            spec->constraint != ONLY_ALWAYS || text_equal(spec->name, "/DISCARD/") ||
                walk->link->script.overwrites.count);
}

static void collect(ScriptWalk *walk, const CommandVec *commands, bool may_be_left_out) {
    Task *task = walk->task;
    VEC_EACH (command, *commands) {
        if (command->kind == COMMAND_OUTPUT)
            collect_output(walk, command->output);
        if (command->kind == COMMAND_ASSIGN && command->name) {
            void **assigned = strmap_slot(task, &walk->assigned, str_of(command->name));
            if (*assigned && command->provide)
                continue;
            *assigned = may_be_left_out ? *assigned : walk;
            VEC_PUSH(task, walk->assignments, command);
        }
        ExprVec *list = &walk->pending;
        if (command->provide) {
            void **slot = strmap_slot(task, &walk->unused_provides, str_of(command->name));
            list = *slot = *slot ? *slot : NEW(task, ExprVec);
        }
        VEC_PUSH(task, *list, command->value);
    }
}

static bool lacks_definition(Task *task, Link *link, const char *name) {
    return is_known(task, link, name) &&
           !symbol_is_defined(symbol_table_find(&link->symbols, str_of(name)));
}

// A name may have PROVIDEs in sections that could be left out. Until that is known, all count.
static void use_provides(ScriptWalk *walk, const char *name) {
    ExprVec *values = strmap_get(&walk->unused_provides, str_of(name));
    if (!values || !lacks_definition(walk->task, walk->link, name))
        return;
    VEC_EACH (value, *values)
        VEC_PUSH(walk->task, walk->pending, *value);
    values->count = 0;
}

// From left to right, and without recursion, since a tree may be high.
static void add_references(ScriptWalk *walk, const Expr *root) {
    VEC_PUSH(walk->task, walk->stack, root);
    while (walk->stack.count) {
        const Expr *expr = walk->stack.items[--walk->stack.count];
        if (expr && expr->kind == EXPR_SYMBOL) {
            symbol_mark(add_root(walk->task, walk->link, expr->name, "<internal>"),
                        SYMBOL_IN_OBJECT);
            use_provides(walk, expr->name);
        }
        for (size_t i = COUNT(expr->args); expr && i-- > 0;)
            VEC_PUSH(walk->task, walk->stack, expr->args[i]);
    }
}

static void collect_script(ScriptWalk *walk) {
    const Script *script = &walk->link->script;
    collect(walk, &script->commands, false);
    VEC_EACH (spec, script->overwrites)
        collect_output(walk, *spec);
    VEC_EACH (region, script->regions) {
        VEC_PUSH(walk->task, walk->pending, region->origin);
        VEC_PUSH(walk->task, walk->pending, region->length);
    }
    VEC_EACH (header, script->phdrs) {
        VEC_PUSH(walk->task, walk->pending, header->load_address);
        VEC_PUSH(walk->task, walk->pending, header->flags);
    }
}

static void add_pending_references(ScriptWalk *walk) {
    for (; walk->done < walk->pending.count; walk->done++)
        add_references(walk, walk->pending.items[walk->done]);
}

static void add_script_references(ScriptWalk *walk) {
    const FileVec *objects = &walk->link->objects;
    add_pending_references(walk);
    VEC_EACH (command, walk->assignments)
        use_provides(walk, (*command)->name);
    // A member that an expression loads may want a PROVIDE in turn.
    for (size_t seen = objects->count; walk->done < walk->pending.count;) {
        add_pending_references(walk);
        for (; seen < objects->count; seen++) {
            const InputFile *file = objects->items[seen];
            for (uint32_t i = file->first_global; i < file->symbol_count; i++)
                use_provides(walk, file_global(file, i)->name);
        }
    }
}

static void add_script_and_wraps(Task *task, Link *link) {
    ScriptWalk walk = {task, link};
    collect_script(&walk);
    add_script_references(&walk);
    VEC_EACH (name, link->config->wraps)
        add_wrap(task, link, *name);
    add_script_references(&walk); // A script may provide a wrapper, or what a wrapper needs.
    VEC_EACH (command, walk.assignments)
        if (!(*command)->provide || lacks_definition(task, link, (*command)->name))
            VEC_PUSH(task, link->assignments, *command);
}

static void keep_if_defined(Task *task, Link *link, const char *name) {
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(name));
    if (symbol && symbol_is_defined(symbol))
        VEC_PUSH(task, link->roots, symbol);
}

// The entry point loads a member that defines it, but a weak reference to it stays weak.
static void add_entry(Task *task, Link *link) {
    Symbol *symbol = symbol_table_find(&link->symbols, str_of(link->entry_name));
    if (symbol->kind == SYMBOL_UNDEFINED && !symbol->provider)
        VEC_PUSH(task, link->roots, symbol);
    else
        add_root(task, link, link->entry_name, "--entry");
}

void roots_add_late(Task *task, Link *link) {
    const Config *config = link->config;
    link->entry_name = config->entry ? config->entry : link->script.entry;
    if (!link->entry_name && !config->relocatable)
        link->entry_name = "_start";
    if (link->entry_name && is_known(task, link, link->entry_name))
        add_entry(task, link);
    if (config->undefined_globs.count)
        add_glob_matches(task, link);
    add_script_and_wraps(task, link);
    keep_if_defined(task, link, config->init ? config->init : "_init");
    keep_if_defined(task, link, config->fini ? config->fini : "_fini");
}
