// Parses the command line: tells options, values, inputs and response files apart, as ld.lld does.
#include "driver/args.h"

#include "base/diag.h"
#include "base/file.h"
#include "driver/actions.h"
#include "driver/response.h"
#include "driver/response_windows.h"
#include "script/lexer.h"

#include <errno.h>

// The totals stop files that each name the next one twice.
enum { MAX_RESPONSE_DEPTH = 64, MAX_RESPONSE_FILES = 65536, MAX_RESPONSE_BYTES = 256 << 20 };

// A response file that is being read.
typedef struct Nesting {
    const struct Nesting *outer;
    const char *path;
    size_t depth;
} Nesting;

typedef struct {
    const Option *option;
    const char *value; // Null unless it is in the same argument.
} Spelled;

static const Option *find_unaliased(Str name) {
    const Option *option = options_find(options_table(), name);
    return option && option->action == DO_ALIAS
               ? options_find(options_table(), str_of(option->text))
               : option;
}

static Spelled match_word(const char *text) {
    Str name = {text, strcspn(text, "=")};
    const Option *option = name.size > 1 ? find_unaliased(name) : NULL;
    const char *rest = text + name.size;
    if (!option || (*rest && !option->value))
        return (Spelled){0};
    if (option->value && option->value[0] != '=' && option->value[0] != '[')
        return (Spelled){option, text + strlen(option->name)};
    return (Spelled){option, *rest ? rest + 1 : NULL};
}

static Spelled match_letter(const char *text) {
    const Option *option = find_unaliased((Str){text, 1});
    if (!option || (text[1] && !option->value))
        return (Spelled){0};
    return (Spelled){option, text[1] ? text + 1 : NULL};
}

// A word may have one dash or two, but "-omagic" is "-o magic" and "-lto-x" is a library.
static Spelled match(const char *argument) {
    if (argument[1] == '-')
        return match_word(argument + 2);
    const char *text = argument + 1;
    bool is_letter = text[0] == 'o' || (text[0] == 'l' && !text_after(text, "library"));
    Spelled word = is_letter ? (Spelled){0} : match_word(text);
    return word.option ? word : match_letter(text);
}

static void report_unknown(Task *task, const ArgParser *parser, const char *argument) {
    if (parser->is_host_link)
        return;
    const char *text = argument + strspn(argument, "-");
    Str name = {text, strcspn(text, "=")};
    const Option *nearest = options_nearest(options_table(), name);
    if (text_after(argument, "-Wl,")) {
        diag_error(task, MSG_UNKNOWN_OPTION, "unknown argument '%s'", argument);
        diag_note(task, "-Wl, is for the compiler; give the linker what follows it");
    } else if (strstr(argument, NO_BREAK_SPACE)) {
        diag_error(task, MSG_UNKNOWN_OPTION, "unknown argument '%s'", argument);
        diag_note(task, "it holds a no-break space (U+00A0); type a plain one");
    } else if (nearest) {
        diag_error(task, MSG_UNKNOWN_OPTION, "unknown argument '%s', did you mean '%s%s'", argument,
                   option_label(task, nearest),
                   find_unaliased(str_of(nearest->name))->value ? text + name.size : "");
    } else {
        diag_error(task, MSG_UNKNOWN_OPTION, "unknown argument '%s'; --help lists the options",
                   argument);
    }
}

// Notes, for --reproduce, that the latest argument ends in a path.
static void note_path(Task *task, Config *config, const char *path, PathUse use) {
    size_t index = config->arguments.count - 1;
    VEC_PUSH(task, config->argument_paths,
             (ArgumentPath){(uint32_t)index, (uint16_t)(path - config->arguments.items[index]),
                            (uint8_t)use});
}

static void note_value(Task *task, Config *config, const Option *option, const char *value) {
    if (option->path == PATH_OF_REPRODUCER) // The repeated link leaves this option out.
        config->arguments.count -=
            value == config->arguments.items[config->arguments.count - 1] ? 2 : 1;
    else if (option->path != NO_PATH)
        note_path(task, config, value, option->path == PATH_TO_WRITE ? PATH_WRITTEN : PATH_READ);
}

static void apply(Task *task, ArgParser *parser, const Option *option, const char *spelling,
                  const char *value) {
    if (value)
        note_value(task, parser->config, option, value);
    option_apply(task, parser, option, spelling, value);
}

// One of the rarer LTO options of ld.lld. A link of objects does not need it, and a link of bitcode
// translates it or refuses it by name.
static bool is_other_lto_option(const char *argument) {
    return text_after(argument, "--lto-") || text_after(argument, "--lto=") ||
           text_after(argument, "--no-lto-") || text_after(argument, "--thinlto-");
}

static void take_option(Task *task, ArgParser *parser, const char *argument) {
    Spelled spelled = match(argument);
    const Option *option = spelled.option;
    if (!option && is_other_lto_option(argument)) {
        VEC_PUSH(task, parser->config->lto_options, argument + strlen("--"));
    } else if (!option) {
        report_unknown(task, parser, argument);
    } else if (!spelled.value && option->value && option->value[0] == '=') {
        parser->pending = option;
        parser->pending_spelling = argument;
    } else {
        apply(task, parser, option, argument, spelled.value);
    }
}

static void take(Task *task, ArgParser *parser, const char *argument, const Nesting *nesting);

static void check_nesting(Task *task, const Nesting *here) {
    for (const Nesting *outer = here->outer; outer; outer = outer->outer)
        if (text_equal(outer->path, here->path))
            diag_fail(task, MSG_BAD_RESPONSE_FILE, "response file %s includes itself, in %s",
                      here->path, here->outer->path);
    if (here->depth > MAX_RESPONSE_DEPTH)
        diag_fail(task, MSG_BAD_RESPONSE_FILE, "%s: response files nest more than %d deep",
                  here->path, MAX_RESPONSE_DEPTH);
}

// False if the argument is no response file after all, but a value or a file name with an @.
static bool expand(Task *task, ArgParser *parser, const char *argument, const Nesting *outer) {
    Nesting here = {outer, argument + 1, outer ? outer->depth + 1 : 1};
    check_nesting(task, &here);
    Str bytes = {0};
    int error = file_try_read(task, here.path, &bytes);
    if (error == ENOENT && (parser->pending || file_exists(argument)))
        return false;
    if (error) {
        diag_error(task, MSG_CANNOT_OPEN, "cannot open response file %s: %s", here.path,
                   diag_strerror(task, error));
        return true;
    }
    parser->response_bytes += bytes.size;
    if (++parser->response_count > MAX_RESPONSE_FILES ||
        parser->response_bytes > MAX_RESPONSE_BYTES)
        diag_fail(task, MSG_BAD_RESPONSE_FILE,
                  "%s: more than %d response files, or more than %d MiB of them", here.path,
                  MAX_RESPONSE_FILES, MAX_RESPONSE_BYTES >> 20);

    Choice quoting = parser->config->windows_quoting;
    TextVec arguments = (quoting == CHOICE_DEFAULT ? system_is_windows : quoting == CHOICE_YES)
                            ? response_split_windows(task, here.path, bytes)
                            : response_split(task, source_new(task, here.path, bytes));
    VEC_RESERVE(task, parser->config->arguments, arguments.count);
    VEC_RESERVE(task, parser->config->inputs, arguments.count);
    VEC_EACH (each, arguments)
        take(task, parser, *each, &here);
    return true;
}

static void take(Task *task, ArgParser *parser, const char *argument, const Nesting *nesting) {
    if (argument[0] == '@' && expand(task, parser, argument, nesting))
        return;
    VEC_PUSH(task, parser->config->arguments, argument);
    const Option *pending = parser->pending;
    parser->pending = NULL;
    if (pending) {
        apply(task, parser, pending, parser->pending_spelling, argument);
    } else if (argument[0] == '-' && argument[1]) {
        take_option(task, parser, argument);
    } else {
        note_path(task, parser->config, argument, PATH_READ);
        option_add_input(task, parser, INPUT_PATH, argument, (Str){0});
    }
}

void args_parse(Task *task, ArgParser *parser, size_t count, const char *const *args) {
    VEC_RESERVE(task, parser->config->arguments, count);
    VEC_RESERVE(task, parser->config->inputs, count);
    for (size_t i = 0; i < count; i++)
        take(task, parser, arena_copy(task, str_of(args[i])), NULL);
}

static void report_missing_value(Task *task, ArgParser *parser) {
    if (parser->pending)
        diag_error(task, MSG_MISSING_VALUE, "%s: missing argument: expected %s",
                   parser->pending_spelling, parser->pending->value + 1);
    parser->pending = NULL;
}

void args_add_input(Task *task, ArgParser *parser, InputKind kind, const char *name, Str bytes) {
    report_missing_value(task, parser);
    name = arena_copy(task, str_of(name));
    VEC_PUSH(task, parser->config->arguments, name);
    note_path(task, parser->config, name, kind == INPUT_MEMORY ? PATH_IN_MEMORY : PATH_READ);
    option_add_input(task, parser, kind, name, bytes);
}

static void check_conflicts(Task *task, const Config *config) {
    const struct {
        bool holds;
        const char *first, *second;
    } conflicts[] = {
        {config->relocatable && config->shared, "-r", "-shared"},
        {config->relocatable && config->pie, "-r", "-pie"},
        {config->relocatable && config->icf, "-r", "--icf"},
        {config->relocatable && config->export_dynamic, "-r", "--export-dynamic"},
        {config->relocatable && config->binary_output, "-r", "--oformat=binary"},
        {config->relocatable && config->print_kernels, "-r", "--print-kernels"},
        {config->relocatable && config->kernel_report, "-r", "--kernel-report"},
        {config->relocatable && config->call_graph, "-r", "--call-graph"},
        {config->relocatable && config->baseline, "-r", "--baseline"},
        {config->relocatable && config->hip_host_output, "-r", "--oformat=hip-host"},
        {config->offload_archs.count && config->mcpu, "--offload-arch", "--mcpu"},
        {config->offload_archs.count && config->binary_output, "--offload-arch",
         "--oformat=binary"},
        {config->shared && config->pie, "-shared", "-pie"},
        {config->strip == STRIP_ALL && config->emit_relocs, "--strip-all", "--emit-relocs"},
    };
    for (size_t i = 0; i < COUNT(conflicts); i++)
        if (conflicts[i].holds)
            diag_error(task, MSG_CONFLICTING_OPTIONS, "%s and %s may not be used together",
                       conflicts[i].first, conflicts[i].second);
}

static void add_default_script(Task *task, ArgParser *parser) {
    VEC_EACH (input, parser->config->inputs)
        if (input->kind == INPUT_SCRIPT)
            return;
    option_add_input(task, parser, INPUT_SCRIPT, parser->default_script, (Str){0});
}

static void settle_device_link(Task *task, Config *config) {
    if (!config->offload_archs.count && (config->hip_host_output || config->offload_compress)) {
        diag_error(task, MSG_MISSING_VALUE, "%s needs --offload-arch",
                   config->hip_host_output ? "--oformat=hip-host" : "--offload-compress");
        diag_note(task, "give the list that the compiler got, as in --offload-arch=gfx90a,gfx1100");
    }
    // HIP loads only shared objects, and resolves nothing between them.
    if (config->hip_host_output) {
        config->shared |= !config->pie;
        if (config->unresolved == POLICY_DEFAULT)
            config->unresolved = POLICY_ERROR;
    }
}

// By default an undefined symbol is an error, but a shared object may leave it to the loader.
static void settle_unresolved(const ArgParser *parser, Policy *policy) {
    if (*policy == POLICY_DEFAULT)
        *policy = parser->config->shared ? POLICY_IGNORE : POLICY_ERROR;
    if (*policy == POLICY_ERROR && parser->warn_unresolved)
        *policy = POLICY_WARN;
}

void args_finish(Task *task, ArgParser *parser) {
    Config *config = parser->config;
    report_missing_value(task, parser);
    check_conflicts(task, config);
    settle_device_link(task, config);
    if (config->output && !*config->output)
        diag_error(task, MSG_BAD_OPTION_VALUE, "--output: expected a file name, but got ''");
    VEC_EACH (name, config->silenced_warnings)
        if (!message_is_warning(*name))
            diag_warn(task, MSG_UNKNOWN_WARNING,
                      "--no-warn=%s: no warning has this id; each warning prints its own", *name);
    if (parser->default_script)
        add_default_script(task, parser);
    settle_unresolved(parser, &config->unresolved);
    settle_unresolved(parser, &config->unresolved_shared);
    // An object cannot do without its symbols.
    if (config->relocatable && config->strip == STRIP_ALL)
        config->strip = STRIP_DEBUG;
    config->no_relro |= config->nmagic || config->omagic; // RELRO needs pages of its own.
    config->show_version |= config->version_only;
}
