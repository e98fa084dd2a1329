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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
