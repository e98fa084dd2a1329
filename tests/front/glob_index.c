// The index finds what trying each glob in turn finds.
#include "../unit/fixture.h"

#include "base/glob_index.h"

#include <fnmatch.h>
#include <stdlib.h>

static const char *random_text(Task *task, unsigned *seed, const char *const *pieces,
                               size_t count) {
    Buffer text = {0};
    for (int length = 3 + rand_r(seed) % 5; length > 0; length--)
        buffer_add_text(task, &text, pieces[(size_t)rand_r(seed) % count]);
    return buffer_text(task, &text);
}

TASK_TEST(agrees_with_a_plain_search) {
    static const char *const pieces[] = {"a", "b", "c",     "ab",   "cabcabca",
                                         "*", "?", "[abc]", "[!a]", "\\a"};
    enum { LITERAL_PIECES = 5, GLOBS = 200, NAMES = 2000 };
    unsigned seed = 1;
    GlobVec globs = {0};
    for (int i = 0; i < GLOBS; i++)
        VEC_PUSH(task, globs, glob_compile(random_text(task, &seed, pieces, COUNT(pieces))));
    GlobIndex index = glob_index_build(task, globs);

    int matched = 0;
    for (int i = 0; i < NAMES; i++) {
        const char *name = random_text(task, &seed, pieces, LITERAL_PIECES);
        uint32_t first = (uint32_t)i % GLOBS, expected = first;
        while (expected < GLOBS && fnmatch(globs.items[expected].pattern, name, 0) != 0)
            expected++;
        matched += expected < GLOBS;
        assert_int_equal(glob_index_find_in(&index, str_of(name), first, GLOBS),
                         expected < GLOBS ? expected : GLOB_NO_MATCH);
    }
    assert_in_range(matched, NAMES / 10, NAMES - 10);
}

// Only a few characters after the wildcard tell these apart, and all that comes before is shared.
TASK_TEST(patterns_with_sets_are_spread_over_the_buckets) {
    static const char *const starts[] = {"_ZN5mylib[0-9]*kernel_", "[_a]ZN5mylib\\_*k", "*"};
    for (size_t i = 0; i < COUNT(starts); i++) {
        GlobVec globs = {0};
        for (int n = 0; n < 600; n++)
            VEC_PUSH(task, globs, glob_compile(text_printf(task, "%s%dE*", starts[i], n)));
        GlobIndex index = glob_index_build(task, globs);
        size_t lists = 0;
        for (size_t bucket = 0; bucket < (size_t)1 << index.bucket_bits; bucket++)
            lists += index.buckets[bucket] != 0;
        assert_int_equal(index.unindexed.count, 0);
        assert_in_range(lists, 300, 600);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_plain_search),
        cmocka_unit_test(patterns_with_sets_are_spread_over_the_buckets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
