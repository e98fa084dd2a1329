// Parses lists of statements, and follows INCLUDE, which may stand in any of them.
#include "script/parser.h"

#include "base/diag.h"
#include "base/file.h"

// The totals stop files that each include the next one twice.
enum { MAX_INCLUDE_DEPTH = 64, MAX_INCLUDED_FILES = 10000, MAX_INCLUDED_BYTES = 64 << 20 };

struct Inclusion {
    const Inclusion *outer;
    const char *includer;
    size_t depth;
};

Parser parser_start(Task *task, Script *script, const Source *source) {
    VEC_PUSH(task, script->sources, source);
    return (Parser){.lexer = {task, source}, .task = task, .script = script};
}

static void warn_of_pattern(Task *task, const char *where, const char *pattern) {
    diag_warn(task, MSG_BAD_PATTERN, "%s: invalid glob pattern '%s': %s", where, pattern,
              glob_fault(pattern));
}

Glob script_glob(Task *task, SourcePlace place, const char *pattern) {
    if (glob_fault(pattern)) {
        warn_of_pattern(task, source_place_label(task, place), pattern);
        source_show(task, place);
    }
    return glob_compile(pattern);
}

Glob script_option_glob(Task *task, const char *option, const char *pattern) {
    if (glob_fault(pattern))
        warn_of_pattern(task, option, pattern);
    return glob_compile(pattern);
}

void script_warn_ignored(Task *task, SourcePlace place, const char *text) {
    diag_warn(task, MSG_SCRIPT_IGNORED, "%s: %s", source_place_label(task, place), text);
    source_show(task, place);
}

const char *script_under_sysroot(Task *task, const Script *script, const char *path) {
    if (path[0] != '=')
        return path;
    const char *sysroot = script->sysroot ? script->sysroot : "";
    return path_is_separator(path[1]) ? text_printf(task, "%s%s", sysroot, path + 1)
                                      : path_join(task, str_of(sysroot), path + 1);
}

static const char *find_in(const Parser *parser, const TextVec *dirs, const char *name) {
    Task *task = parser->task;
    VEC_EACH (dir, *dirs) {
        const char *path =
            path_join(task, str_of(script_under_sysroot(task, parser->script, *dir)), name);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

static const char *find_included(const Parser *parser, const char *name) {
    const char *path = file_exists(name) ? name : NULL;
    if (!path && parser->library_dirs)
        path = find_in(parser, parser->library_dirs, name);
    return path ? path : find_in(parser, &parser->script->search_dirs, name);
}

static const Source *read_included(Parser *parser, const Inclusion *here) {
    Task *task = parser->task;
    SourcePlace place = lexer_place(&parser->lexer);
    const char *name = lexer_name(&parser->lexer, WORD_PATTERN, "a file name");
    const char *path = find_included(parser, script_under_sysroot(task, parser->script, name));
    if (!path)
        source_fail(task, place, MSG_CANNOT_OPEN,
                    "cannot find linker script %s here or in a directory given with -L", name);
    for (const Inclusion *each = here; each; each = each->outer)
        if (text_equal(each->includer, path))
            source_fail(task, place, MSG_INCLUDE_CYCLE,
                        "there is a cycle in linker script INCLUDEs: %s is still being read", path);
    if (here->depth > MAX_INCLUDE_DEPTH)
        source_fail(task, place, MSG_SCRIPT_LIMIT, "INCLUDE nests more than %d deep",
                    MAX_INCLUDE_DEPTH);

    Str bytes = {0};
    int error = file_try_read(task, path, &bytes);
    if (error)
        source_fail(task, place, MSG_CANNOT_OPEN, "cannot open %s: %s", path,
                    diag_strerror(task, error));
    parser->included_bytes += bytes.size;
    if (++parser->included_files > MAX_INCLUDED_FILES ||
        parser->included_bytes > MAX_INCLUDED_BYTES)
        source_fail(task, place, MSG_SCRIPT_LIMIT,
                    "more than %d INCLUDEs, or more than %d MiB of them", MAX_INCLUDED_FILES,
                    MAX_INCLUDED_BYTES >> 20);
    return source_new(task, path, bytes);
}

static void include(Parser *parser, StatementFn *statement, void *list) {
    const Inclusion *outer = parser->inclusion;
    Inclusion here = {outer, parser->lexer.source->name, outer ? outer->depth + 1 : 1};
    const Source *source = read_included(parser, &here);
    VEC_PUSH(parser->task, parser->script->sources, source);

    Lexer resume = parser->lexer;
    parser->lexer = (Lexer){parser->task, source};
    parser->inclusion = &here;
    parse_to_end(parser, statement, list);
    parser->inclusion = outer;
    parser->lexer = resume;
}

static void parse_statement(Parser *parser, StatementFn *statement, void *list) {
    if (lexer_accept_word(&parser->lexer, WORD_NAME, "INCLUDE"))
        include(parser, statement, list);
    else if (!lexer_accept(&parser->lexer, ";"))
        statement(parser, list);
}

void parse_to_end(Parser *parser, StatementFn *statement, void *list) {
    while (lexer_rest(&parser->lexer).size)
        parse_statement(parser, statement, list);
}

void parse_block(Parser *parser, StatementFn *statement, void *list) {
    lexer_expect(&parser->lexer, "{");
    while (!lexer_closes(&parser->lexer, "}"))
        parse_statement(parser, statement, list);
}

void parser_check_count(Parser *parser, size_t count, unsigned limit, const char *what) {
    if (count > limit)
        source_fail(parser->task, lexer_place(&parser->lexer), MSG_SCRIPT_LIMIT, "more than %u %s",
                    limit, what);
}
