// The options of amdgpu-inspect, as a table from which the help is made too.
#include "inspect/command/options.h"

#include "base/diag.h"
#include "base/file.h"
#include "base/number.h"

typedef enum { FLAG, NUMBER, TEXT, TEXTS, TARGETS, KERNEL, SORT_KEYS } OptionKind;

typedef struct {
    const char *name;  // Null for a heading.
    const char *value; // As the help shows it.
    OptionKind kind;
    size_t offset; // In Request.
    const char *help;
} Option;

#define AT(field) offsetof(Request, field)
#define HEADING(text) {.help = (text)}

static const Option options[] = {
    HEADING("What to show (by default, the tables)"),
    {"table", NULL, FLAG, AT(table), "For each target, a summary and a table of kernels"},
    {"summary", NULL, FLAG, AT(summary), "Only the summaries"},
    {"linkers", NULL, FLAG, AT(reading.with_linkers), "Which linker made the code objects"},
    {"json", NULL, FLAG, AT(json), "The figures as JSON; other text then goes to standard error"},
    {"arguments", NULL, FLAG, AT(reading.with_arguments), "With --json, each kernel's arguments"},
    {"sizes", NULL, FLAG, AT(sizes), "Where the bytes go, by target"},
    {"html", "FILE", TEXT, AT(html), "Write one page with a sortable table and a chart"},
    {"extract", "DIR", TEXT, AT(reading.extract_to), "Write each code object to a file in DIR"},
    HEADING("Checks, which make the exit status 1 if they fail"),
    {"check", NULL, FLAG, AT(reading.check),
     "Find what a loader would get wrong, and kernels whose callees need too much"},
    {"no-warn", "ID", TEXTS, AT(silenced_warnings), "Leave out the warnings with this id"},
    {"baseline", "FILE", TEXTS, AT(baselines),
     "Compare with a saved report: fail on fewer waves, more stack or more spills"},
    HEADING("Which kernels, and in what order"),
    {"target", "PATTERNS", TARGETS, AT(reading.targets),
     "Only these targets, as in gfx90a,'gfx11*'"},
    {"kernel", "PATTERN", KERNEL, AT(kernels),
     "Only kernels whose name, mangled or not, holds this; with wildcards, matches it"},
    {"sort", "KEYS", SORT_KEYS, AT(sort_keys),
     "Worst first, by columns or JSON keys, as in waves,vgprs; names ascend"},
    {"reverse", NULL, FLAG, AT(reverse), "Turn the order round"},
    {"top", "N", NUMBER, AT(top), "Only the first N rows of each table"},
    HEADING("Other options"),
    {"no-demangle", NULL, FLAG, AT(reading.no_demangle), "Show names as the symbols have them"},
    {"threads", "N", NUMBER, AT(threads), "Use at most N threads"},
    {"help", NULL, FLAG, AT(help), "Print this text"},
    {"version", NULL, FLAG, AT(version), "Print the version"},
};

Buffer request_help(Task *task) {
    enum { HELP_COLUMN = 19 };
    Buffer text = {0};
    buffer_add_text(task, &text,
                    "Usage: amdgpu-inspect [options] file...\n"
                    "Lists and checks the AMD GPU kernels in code objects, bundles, programs and "
                    "libraries.\n");
    for (const Option *it = options; it < options + COUNT(options); it++) {
        if (!it->name) {
            buffer_printf(task, &text, "\n%s:\n", it->help);
            continue;
        }
        const char *form = it->value ? text_printf(task, "%s=%s", it->name, it->value) : it->name;
        buffer_printf(task, &text, "  --%-*s%s\n", HELP_COLUMN - 2, form, it->help);
    }
    return text;
}

// Takes the text up to the next comma.
static Str next_in_list(const char **list) {
    Str item = {*list, strcspn(*list, ",")};
    *list = item.data[item.size] ? item.data + item.size + 1 : NULL;
    return item;
}

static void add_sort_key(Task *task, Request *request, Str word) {
    // The titles of the table, where they are not the keys of the JSON.
    static const char *const titles[][3] = {
        {"kernel", "label"},
        {"waves", "waves_per_simd"},
        {"code", "code_size"},
        {"limit", "limited_by"},
        {"spills", "vgpr_spills", "sgpr_spills"},
    };
    char *key = arena_copy(task, word);
    for (char *at = key; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at |= 0x20;
    size_t before = request->sort_keys.count;
    for (size_t i = 0; i < COUNT(titles); i++)
        for (size_t j = 1; j < COUNT(titles[i]) && titles[i][j] && text_equal(key, titles[i][0]);
             j++)
            VEC_PUSH(task, request->sort_keys, column_by_key(str_of(titles[i][j])));
    if (column_by_key(str_of(key)))
        VEC_PUSH(task, request->sort_keys, column_by_key(str_of(key)));
    if (request->sort_keys.count > before)
        return;
    diag_error(task, MSG_BAD_OPTION_VALUE, "--sort: there is no column '%.*s'", STR_ARG(word));
    diag_note(task, "use vgprs, agprs, sgprs, lds, stack, spills, code, waves, limit, kernel, or a "
                    "key of --json");
}

static Glob pattern_of(Task *task, const Option *option, const char *text) {
    const char *fault = glob_fault(text);
    if (fault)
        diag_error(task, MSG_BAD_OPTION_VALUE, "--%s=%s: %s", option->name, text, fault);
    return glob_compile(text);
}

static void apply(Task *task, Request *request, const Option *option, const char *value) {
    void *field = (char *)request + option->offset;
    switch (option->kind) {
    case FLAG:
        *(bool *)field = true;
        break;
    case NUMBER:
        if (!number_parse(str_of(value), 10, field) || !*(uint64_t *)field)
            diag_error(task, MSG_BAD_OPTION_VALUE, "--%s: expected a positive number, but got '%s'",
                       option->name, value);
        break;
    case TEXT:
        *(const char **)field = value;
        break;
    case TEXTS:
        VEC_PUSH(task, *(TextVec *)field, value);
        break;
    case TARGETS:
        while (value)
            VEC_PUSH(task, *(GlobVec *)field,
                     pattern_of(task, option, arena_copy(task, next_in_list(&value))));
        break;
    case KERNEL:
        VEC_PUSH(task, *(GlobVec *)field, glob_compile(value));
        break;
    case SORT_KEYS:
        while (value)
            add_sort_key(task, request, next_in_list(&value));
        break;
    }
}

// Returns how many arguments it took.
static size_t parse_option(Task *task, Request *request, char **arguments) {
    const char *word = text_equal(*arguments, "-h") ? "--help" : *arguments;
    const char *start = word + 1 + (word[1] == '-');
    Str name = {start, strcspn(start, "=")};
    const char *value = start[name.size] ? start + name.size + 1 : NULL;
    const Option *option = options;
    while (option < options + COUNT(options) &&
           !(option->name && str_equal(name, str_of(option->name))))
        option++;
    if (option == options + COUNT(options)) {
        diag_error(task, MSG_UNKNOWN_OPTION, "unknown option '%s'; --help lists them", word);
        return 1;
    }
    bool takes_next = option->value && !value && arguments[1];
    value = takes_next ? arguments[1] : value;
    if (option->value && (!value || !*value))
        diag_error(task, MSG_MISSING_VALUE, "--%s needs a value: --%s=%s", option->name,
                   option->name, option->value);
    else if (!option->value && value)
        diag_error(task, MSG_BAD_OPTION_VALUE, "--%s takes no value", option->name);
    else
        apply(task, request, option, value);
    return 1 + (size_t)takes_next;
}

static void add_input(Task *task, Request *request, const char *path) {
    InputSpec input = {INPUT_PATH, .name = path};
    if (text_equal(path, "-"))
        input = (InputSpec){INPUT_MEMORY, .name = "stdin", .bytes = file_read_standard_input(task)};
    VEC_PUSH(task, request->inputs, input);
}

void request_parse(Task *task, Request *request, char **arguments) {
    for (bool has_options = true; *arguments;) {
        if (has_options && text_equal(*arguments, "--")) {
            has_options = false;
            arguments++;
        } else if (has_options && arguments[0][0] == '-' && arguments[0][1]) {
            arguments += parse_option(task, request, arguments);
        } else {
            add_input(task, request, *arguments++);
        }
    }
    if (request->help || request->version)
        return;
    VEC_EACH (id, request->silenced_warnings)
        if (!message_is_warning(*id))
            diag_error(task, MSG_BAD_OPTION_VALUE, "--no-warn=%s: no warning has this id", *id);
    if (request->reading.with_arguments && !request->json)
        diag_error(task, MSG_CONFLICTING_OPTIONS, "--arguments needs --json");
    if (!request->inputs.count && !task->error_count)
        diag_error(task, MSG_NO_INPUT, "no input files; --help shows the usage");
    request->table |= !request->summary && !request->json && !request->sizes && !request->html &&
                      !request->baselines.count && !request->reading.check &&
                      !request->reading.extract_to && !request->reading.with_linkers;
}

// C++ names are full of '*' and '[', so a pattern is always tried as plain text too.
bool request_takes_kernel(const Request *request, const char *name, const char *label) {
    VEC_EACH (glob, request->kernels)
        if (strstr(name, glob->pattern) || strstr(label, glob->pattern) || glob_match(glob, name) ||
            glob_match(glob, label))
            return true;
    return !request->kernels.count;
}
