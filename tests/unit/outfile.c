// An output file appears whole or not at all.
#include "base/outfile.h"
#include "base/file.h"
#include "fixture.h"

#include <errno.h>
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

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage): --wrap sets the names.
static int naming_error;
int __real_system_give_name(SystemFile file, const char *path);
int __wrap_system_give_name(SystemFile file, const char *path) {
    return naming_error ? naming_error : __real_system_give_name(file, path);
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)

TASK_TEST(gaps_take_no_disk_even_if_the_file_has_to_be_copied_to_get_a_name) {
    enum { SIZE = 32 << 20 };
    static const int errors[] = {ENOENT, EACCES, 0};
    char folder[] = "outfile-XXXXXX";
    enter_empty_folder(folder);
    for (size_t i = 0; i < COUNT(errors); i++) {
        naming_error = errors[i];
        OutFile *file = outfile_create(task, "out", SIZE, true);
        outfile_write(task, file, 0, &"abc"[i], 1);
        outfile_write(task, file, SIZE / 2, "z", 1);
        outfile_commit(task, file);
        struct stat status;
        assert_int_equal(stat("out", &status), 0);
        assert_in_range(status.st_blocks, 0, SIZE / 512 / 4);
        assert_true(status.st_mode & S_IXUSR);
        Str bytes = file_read(task, "out");
        assert_true(bytes.size == SIZE && bytes.data[0] == "abc"[i] && bytes.data[SIZE / 2] == 'z');
    }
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
        cmocka_unit_test(gaps_take_no_disk_even_if_the_file_has_to_be_copied_to_get_a_name),
        cmocka_unit_test(a_file_size_limit_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
