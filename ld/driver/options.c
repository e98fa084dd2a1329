// Looks options up by name, and spells them and their values for messages.
#include "driver/options.h"

enum { MAX_SUGGESTED = 48 };

static int compare_name(const char *row, Str name) {
    for (size_t i = 0; i < name.size; i++)
        if (row[i] != name.data[i])
            return (uint8_t)row[i] - (uint8_t)name.data[i];
    return row[name.size] != '\0';
}

static bool takes_value_directly(const Option *option) {
    return option->value && option->value[0] != '=' && option->value[0] != '[';
}

const Option *options_find(OptionTable table, Str name) {
    size_t low = 0, high = table.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_name(table.rows[middle].name, name);
        if (order == 0)
            return &table.rows[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const Option *before = low ? &table.rows[low - 1] : NULL;
    return before && takes_value_directly(before) && str_starts_with(name, str_of(before->name))
               ? before
               : NULL;
}

// Levenshtein's; `b` has at most MAX_SUGGESTED bytes.
static size_t edit_distance(Str a, Str b) {
    size_t row[MAX_SUGGESTED + 1];
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size; j++) {
            size_t replaced = diagonal + (a.data[i] != b.data[j - 1]);
            diagonal = row[j];
            row[j] = min_u64(replaced, min_u64(row[j], row[j - 1]) + 1);
        }
    }
    return row[b.size];
}

const Option *options_nearest(OptionTable table, Str name) {
    if (name.size > MAX_SUGGESTED)
        return NULL;
    const Option *nearest = NULL;
    size_t least = name.size / 3 + 1;
    for (const Option *row = table.rows; row < table.rows + table.count; row++) {
        size_t distance = edit_distance(str_of(row->name), name);
        if (distance < least) {
            least = distance;
            nearest = row;
        }
    }
    return nearest;
}

const char *option_label(Task *task, const Option *option) {
    const char *name = option->name;
    bool has_one_dash = strlen(name) <= 2 || (name[0] >= 'A' && name[0] <= 'Z');
    return text_printf(task, "%s%s", has_one_dash ? "-" : "--", name);
}

const char *option_choices(Task *task, const Option *option, const char *also) {
    Buffer text = {0};
    buffer_add_text(task, &text, also);
    for (const OptionWord *word = option->words; word->word; word++)
        buffer_printf(task, &text, "%s%s",
                      !text.count    ? ""
                      : word[1].word ? ", "
                                     : " or ",
                      word->word);
    return buffer_text(task, &text);
}
