// Wildcard patterns, through each of the three ways that they are matched.
#include "base/glob.h"
#include "fixture.h"

#include <fnmatch.h>
#include <stdlib.h>

TEST(patterns_match_whole_names) {
    static const struct {
        const char *pattern, *matches, *misses;
    } cases[] = {
        {"", "", "a"},
        {".text", ".text", ".text.a"},
        {".text", ".text", ".tex"},
        {".text*", ".text", ".tex"},
        {".text.*", ".text.a.b", ".text"},
        {"*.o", "dir/.a.o", "a.obj"},
        {"a*b*c", "abbcbc", "abcb"},
        {"a?c", "a/c", "ac"},
        {"f[a-c]", "fb", "fd"},
        {"f[!a-c]", "fd", "fb"},
        {"f[^a-c]", "fd", "fb"},
        {"a\\*", "a*", "ab"},
        {"[]a]", "]", "b"},
        {"[a-]", "-", "b"},
        {"[[:digit:]x]", "7", ":"},
        {"a[b", "a[b", "ab"},
        {"caf??", "caf\xc3\xa9", "cafe"},
        {"[\x80-\xff]", "\xc3", "a"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Glob glob = glob_compile(cases[i].pattern);
        assert_true(glob_match(&glob, cases[i].matches));
        assert_false(glob_match(&glob, cases[i].misses));
    }
}

TEST(a_literal_has_no_wildcards) {
    Glob glob = glob_literal("operator*");
    assert_true(glob_match(&glob, "operator*"));
    assert_false(glob_match(&glob, "operator+"));
}

// The C library is the reference here, in its C locale. POSIXLY_CORRECT would change its '^'.
TASK_TEST(random_patterns_agree_with_fnmatch) {
    static const char *const pieces[] = {"a", "b", "-",  "]",    "!",   "^",   "*",         "*",
                                         "?", "[", "[!", "[a-c", "\\a", "\\]", "[[:lower:]"};
    unsetenv("POSIXLY_CORRECT");
    unsigned seed = 1, matched = 0;
    for (int round = 0; round < 200000; round++) {
        Buffer pattern = {0};
        char name[5] = "";
        for (int i = rand_r(&seed) % 6; i > 0; i--)
            buffer_add_text(task, &pattern, pieces[(size_t)rand_r(&seed) % COUNT(pieces)]);
        for (int i = rand_r(&seed) % 5; i > 0; i--)
            name[i - 1] = "aab-]!^["[rand_r(&seed) % 8];
        Glob glob = glob_compile(buffer_text(task, &pattern));
        if (glob_fault(glob.pattern) || strstr(glob.pattern, "-["))
            continue; // POSIX leaves these open.
        bool wanted = fnmatch(glob.pattern, name, 0) == 0;
        if (glob_match(&glob, name) != wanted)
            fail_msg("'%s' and '%s': fnmatch says %d", glob.pattern, name, wanted);
        matched += wanted;
    }
    assert_in_range(matched, 5000, 100000);
}

// A matcher that tried each way to share the name among the stars would never finish.
TEST(many_stars_are_no_burden) {
    char pattern[202] = "", name[1001] = "";
    for (size_t i = 0; i < 200; i++)
        pattern[i] = "*a"[i % 2];
    pattern[200] = 'b';
    memset(name, 'a', 1000);
    Glob glob = glob_compile(pattern);
    assert_false(glob_match(&glob, name));
    name[999] = 'b';
    assert_true(glob_match(&glob, name));
}

TEST(faults_are_named) {
    assert_null(glob_fault("a[]b]*\\\\"));
    assert_string_equal(glob_fault("a[]"), "a '[' has no ']'");
    assert_string_equal(glob_fault("a\\"), "it ends with a backslash that escapes nothing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_whole_names),
        cmocka_unit_test(a_literal_has_no_wildcards),
        cmocka_unit_test(random_patterns_agree_with_fnmatch),
        cmocka_unit_test(many_stars_are_no_burden),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
