// An output file appears whole or not at all.
#include "base/outfile.h"
#include "base/file.h"
#include "fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void enter_empty_folder(char *name) {
    assert_non_null(mkdtemp(name));
    assert_int_equal(chdir(name), 0);
}

// This fails if anything but "out" is there.
static void leave_folder(const char *name) {
    assert_int_equal(unlink("out"), 0);
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir(name), 0);
}

TASK_TEST(the_old_file_stays_until_the_commit) {
    char folder[] = "outfile-XXXXXX";
    enter_empty_folder(folder);
    outfile_save(task, "out", STR("old"));
    int reader = open("out", O_RDONLY);
    OutFile *file = outfile_create(task, "out", 6, true);
    outfile_write(task, file, 3, "de", 2);
    outfile_write(task, file, 0, "a", 1);
    assert_true(str_equal(file_read(task, "out"), STR("old")));
    assert_int_not_equal(access("out", X_OK), 0);

    outfile_commit(task, file);
    assert_true(str_equal(file_read(task, "out"), STR("a\0\0de\0")));
    assert_int_equal(access("out", X_OK), 0);
    char seen[8] = "";
    assert_int_equal(read(reader, seen, sizeof seen), 3);
    assert_string_equal(seen, "old");
    close(reader);
    leave_folder(folder);
}

TASK_TEST(an_abandoned_file_leaves_no_trace) {
    char folder[] = "outfile-XXXXXX";
    enter_empty_folder(folder);
    outfile_save(task, "out", STR("old"));
    outfile_write(task, outfile_create(task, "out", 3, false), 0, "new", 3);
    outfile_create(task, "other", 1 << 20, false);
    job_clean_up(task->job);
    assert_true(str_equal(file_read(task, "out"), STR("old")));
    leave_folder(folder);
}

TASK_TEST(a_pipe_is_written_in_order_and_not_replaced) {
    char folder[] = "outfile-XXXXXX", seen[8] = "";
    enter_empty_folder(folder);
    assert_int_equal(mkfifo("out", 0600), 0);
    int reader = open("out", O_RDONLY | O_NONBLOCK);
    OutFile *file = outfile_create(task, "out", 4, false);
    outfile_write(task, file, 2, "cd", 2);
    outfile_write(task, file, 0, "ab", 2);
    outfile_commit(task, file);
    assert_int_equal(read(reader, seen, sizeof seen), 4);
    assert_string_equal(seen, "abcd");
    close(reader);
    leave_folder(folder);
}

static void create_large_file(Task *task, void *path) {
    outfile_create(task, path, 2000, false);
}

TASK_TEST(a_file_size_limit_is_an_error_and_no_signal) {
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, old.rlim_max});
    bool created = task_run(task, create_large_file, "large");
    setrlimit(RLIMIT_FSIZE, &old);
    assert_false(created);
    assert_string_equal(diag_take(task)->text.items, "cannot write large: File too large");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_file_stays_until_the_commit),
        cmocka_unit_test(an_abandoned_file_leaves_no_trace),
        cmocka_unit_test(a_pipe_is_written_in_order_and_not_replaced),
        cmocka_unit_test(a_file_size_limit_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
