// Wildcard patterns, through each of the three ways that they are matched.
#include "base/glob.h"
#include "fixture.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_whole_names),
        cmocka_unit_test(a_literal_has_no_wildcards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
