// Prints every option and keyword that is not refused, with the words that it takes.
#include "driver/options.h"

#include <stdio.h>

static void print_table(OptionTable table, const char *prefix) {
    for (const Option *row = table.rows; row < table.rows + table.count; row++) {
        if (row->action == DO_REFUSE || row->action == DO_HOST_LINK)
            continue;
        printf("%s%s", prefix, row->name);
        for (const OptionWord *word = row->words; word && word->word; word++)
            printf("%c%s", word == row->words ? '=' : ',', word->word);
        putchar('\n');
    }
}

int main(void) {
    print_table(options_table(), "-");
    print_table(options_keywords(), "-z ");
    return 0;
}
