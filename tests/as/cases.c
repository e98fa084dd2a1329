// Runs the cases of the text files beside it. Each case is
//
//     === what it shows | options
//     source
//     === gives
//     the messages and the object, as outcome_of writes them
#include "harness.h"

#include "base/file.h"

static void run_file(Task *task, const char *path) {
    char *rest = arena_copy(task, file_read(task, path));
    take_part(&rest, "\n\n=== ");
    assert_true(*rest);
    size_t failures = 0;
    while (*rest) {
        const char *title = take_part(&rest, " | ");
        AsOptions options = options_of(task, take_part(&rest, "\n"));
        Str source = str_of(take_part(&rest, "\n=== gives\n"));
        const char *wanted = take_part(&rest, "\n=== "), *got = outcome_of(task, &options, source);
        if (!text_equal(wanted, got)) {
            print_error("%s: %s\n--- wanted\n%s--- got\n%s", path, title, wanted, got);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void objects_are_those_of_llvm(void **state) {
    run_file(*state, "objects.txt");
}

static void departures_from_llvm_hold(void **state) {
    run_file(*state, "departures.txt");
}

static void errors_name_place_and_cause(void **state) {
    run_file(*state, "errors.txt");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_are_those_of_llvm),
        cmocka_unit_test(departures_from_llvm_hold),
        cmocka_unit_test(errors_name_place_and_cause),
    };
    return cmocka_run_group_tests(tests, start_task, finish_task);
}
