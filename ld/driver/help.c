// --help, from the table of options.
#include "driver/options.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

// Adds a word, first breaking the line if it would not fit.
static void add_wrapped(Task *task, Buffer *out, size_t indent, Str word) {
    const char *line = str_find_last(buffer_str(out), '\n');
    size_t column = (size_t)(out->items + out->count - line) - 1;
    if (column > indent && column + 1 + word.size > HELP_WIDTH) {
        VEC_PUSH(task, *out, '\n');
        column = 0;
    }
    buffer_printf(task, out, "%*s%.*s", (int)(column < indent ? indent - column : 1), "",
                  STR_ARG(word));
}

static void add_description(Task *task, Buffer *out, const Option *option) {
    Buffer text = {0};
    buffer_add_text(task, &text, option->help);
    if (option->action == DO_CHOOSE || option->action == DO_UNRESOLVED)
        buffer_printf(task, &text, ": %s", option_choices(task, option, ""));
    for (const char *at = buffer_text(task, &text); *at; at += *at == ' ') {
        Str word = {at, strcspn(at, " ")};
        add_wrapped(task, out, HELP_COLUMN, word);
        at += word.size;
    }
    VEC_PUSH(task, *out, '\n');
}

static void add_option(Task *task, Buffer *out, OptionTable table, const Option *option) {
    size_t start = out->count;
    buffer_add_text(task, out, "  ");
    for (const Option *row = table.rows; row < table.rows + table.count; row++)
        if (row->action == DO_ALIAS && text_equal(row->text, option->name))
            buffer_printf(task, out, "%s, ", option_label(task, row));
    const char *value = option->value ? option->value : "";
    if (option->topic == TOPIC_KEYWORDS)
        buffer_printf(task, out, "-z %s%s", option->name, value);
    else if (!option->name[1] && *value)
        buffer_printf(task, out, "-%s %s", option->name, value + 1);
    else
        buffer_printf(task, out, "%s%s", option_label(task, option), value);
    if (out->count - start >= HELP_COLUMN - 1)
        VEC_PUSH(task, *out, '\n');
    add_description(task, out, option);
}

// The option that `option` undoes, if there is one.
static const Option *opposite_of(OptionTable table, const Option *option) {
    static const char *const pairs[][2] = {
        {"Bdynamic", "Bstatic"},
        {"disable-new-dtags", "enable-new-dtags"},
        {"end-group", "start-group"},
        {"end-lib", "start-lib"},
        {"error-unresolved-symbols", "warn-unresolved-symbols"},
        {"lazy", "now"},
        {"pop-state", "push-state"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (text_equal(option->name, pairs[i][0]))
            return options_find(table, str_of(pairs[i][1]));
    const char *rest = text_after(option->name, option->topic == TOPIC_KEYWORDS ? "no" : "no-");
    const Option *opposite = rest ? options_find(table, str_of(rest)) : NULL;
    return opposite && opposite->topic == option->topic ? opposite : NULL;
}

static void add_topic(Task *task, Buffer *out, OptionTable table, OptionTopic topic) {
    const Option *end = table.rows + table.count;
    for (const Option *row = table.rows; row < end; row++) {
        if (row->topic != topic || opposite_of(table, row))
            continue;
        add_option(task, out, table, row);
        for (const Option *other = table.rows; other < end; other++)
            if (other->topic == topic && opposite_of(table, other) == row)
                add_option(task, out, table, other);
    }
}

static void add_ignored(Task *task, Buffer *out, OptionTable table, const char *prefix) {
    for (const Option *row = table.rows; row < table.rows + table.count; row++) {
        if (row->action != DO_NOTHING || row->topic != TOPIC_NONE)
            continue;
        const char *label =
            prefix ? text_printf(task, "%s%s", prefix, row->name) : option_label(task, row);
        if (row->words)
            label = text_printf(task, "%s=%s", label, row->words->word);
        add_wrapped(task, out, 2, str_of(label));
    }
}

Buffer options_help(Task *task) {
    static const char *const titles[] = {
        [TOPIC_INPUTS] = "Inputs",     [TOPIC_OUTPUT] = "Output",
        [TOPIC_SYMBOLS] = "Symbols",   [TOPIC_SECTIONS] = "Sections",
        [TOPIC_LAYOUT] = "Layout",     [TOPIC_BITCODE] = "Bitcode (unused if no input is bitcode)",
        [TOPIC_REPORTS] = "Reports",   [TOPIC_MESSAGES] = "Messages",
        [TOPIC_KEYWORDS] = "Keywords",
    };
    Buffer out = {0};
    buffer_add_text(task, &out,
                    "Usage: amdgpu-ld [OPTION | FILE | @RESPONSE_FILE]...\n"
                    "Links AMDGPU objects, archives and bitcode into a code object.\n");
    for (OptionTopic topic = TOPIC_INPUTS; topic < COUNT(titles); topic++) {
        buffer_printf(task, &out, "\n%s:\n", titles[topic]);
        add_topic(task, &out, topic == TOPIC_KEYWORDS ? options_keywords() : options_table(),
                  topic);
    }
    buffer_add_text(task, &out, "\nAccepted without effect:\n");
    add_ignored(task, &out, options_table(), NULL);
    add_ignored(task, &out, options_keywords(), "-z ");
    // Build systems look for this line to learn that the linker writes ELF.
    buffer_add_text(task, &out, "\n\namdgpu-ld: supported targets: elf64-amdgpu\n");
    return out;
}
