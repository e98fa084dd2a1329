// Holds each line of encodings.txt on each of its targets.
#include "harness.h"

#include "base/file.h"

// "be8000ff.00000064", or "-" for a refusal.
static const char *words_of(Task *task, const AsOptions *options, const char *line) {
    const char *bytes = strstr(outcome_of(task, options, str_of(line)), "\n  ");
    if (!bytes)
        return "-";
    Buffer words = {0};
    for (bytes += 2; *bytes == ' '; bytes += 9)
        buffer_printf(task, &words, "%s%.2s%.2s%.2s%.2s", words.count ? "." : "", bytes + 7,
                      bytes + 5, bytes + 3, bytes + 1);
    return buffer_text(task, &words);
}

static void every_line_has_its_words(void **state) {
    Task *task = *state;
    char *rest = arena_copy(task, file_read(task, "encodings.txt"));
    take_part(&rest, "\n\n");
    TextVec targets = {0};
    for (char *list = take_part(&rest, "\n\n"); *list;)
        VEC_PUSH(task, targets, take_part(&list, ", "));
    assert_true(targets.count > 0 && *rest);

    size_t failures = 0;
    while (*rest) {
        char *columns = take_part(&rest, "\n");
        const char *line = take_part(&columns, " => "), *wanted = "";
        VEC_EACH (target, targets) {
            const char *column = take_part(&columns, " ");
            wanted = text_equal(column, "=") ? wanted : column;
            AsOptions options = options_of(task, *target);
            const char *got = words_of(task, &options, line);
            if (!text_equal(wanted, got)) {
                print_error("%s on %s: wanted %s, got %s\n", line, *target, wanted, got);
                failures++;
            }
        }
    }
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_line_has_its_words)};
    return cmocka_run_group_tests(tests, start_task, finish_task);
}
