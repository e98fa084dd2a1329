// The quick demangler either declines a name or spells it exactly as libiberty does.
#include "base/demangle.h"
#include "base/demangle_quick.h"
#include "fixture.h"

#include <stdlib.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

TEST(common_names_are_taken) {
    static const char *const cases[][2] = {
        {"_Z5scalev", "scale()"},
        {"_Z4axpyPU3AS1KfPS_", "axpy(float const AS1*, float const*)"},
        {"_Z3maxIiET_S0_S0_", "int max<int>(int, int)"},
        {"_ZNK3gpu4tileIfLj64EE3getEi", "gpu::tile<float, 64u>::get(int) const"},
        {"_ZN3gpu4poolINS_4tileIfEEED2Ev", "gpu::pool<gpu::tile<float> >::~pool()"},
        {"_ZN3gpu5countE", "gpu::count"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[200] = {0};
        assert_int_not_equal(demangle_quick(cases[i][0], text, sizeof text - 1), 0);
        assert_string_equal(text, cases[i][1]);
    }
}

TASK_TEST(other_names_go_to_libiberty) {
    assert_string_equal(demangle(task, "_Z5applyPFivE.kd"), "apply(int (*)()).kd");
    assert_string_equal(demangle(task, "_Z5scalev.kd"), "scale().kd");
    assert_string_equal(demangle(task, "_Z5sca"), "_Z5sca");
}

// %N stands for a random choice from row N, so the names are often well formed.
static const char *const grammar[][12] = {
    {"_Z%1%2", "_Z%1%2%2", "_Z%1%2%2%2", "_Z%1", "_Z%1v", "_Z%1%2v"},
    {"%4", "%4I%3E", "N%4%4E", "NK%4%5E", "N%4I%3E%5E", "N%4%5I%3%3E%5E", "N%4%5I%3EE", "St%4",
     "NSt%4%5E", "N%6E", "N%6%5E", "N%6I%3EE"},
    {"i", "%7", "P%2", "K%2", "R%2", "PK%2", "U%4%2", "%1", "%6", "%6I%3E", "T%8", "O%2"},
    {"%2", "%2", "%3%3", "L%7%9E", "L%7n%9E", "f"},
    {"1a", "1b", "3AS1"},
    {"%4", "%4", "%4", "C1", "D2", "I%3E"},
    {"S%8", "S_"},
    {"f", "j", "b", "m", "x", "v", "h", "y", "l", "e", "c", "s"},
    {"_", "_", "0_", "1_", "2_", "A_"},
    {"0", "1", "20"},
};

static void expand(Task *task, Buffer *name, const char *pattern, unsigned *seed) {
    for (; *pattern && name->count < 300; pattern++) {
        if (*pattern != '%') {
            VEC_PUSH(task, *name, *pattern);
            continue;
        }
        const char *const *row = grammar[*++pattern - '0'], *choice = NULL;
        while (!choice)
            choice = row[(unsigned)rand_r(seed) % COUNT(grammar[0])];
        expand(task, name, choice, seed);
    }
}

TASK_TEST(random_names_agree_with_libiberty) {
    unsigned seed = 1, taken = 0;
    Buffer name = {0};
    for (int round = 0; round < 200000; round++) {
        name.count = 0;
        expand(task, &name, "%0", &seed);
        if (round % 4 == 0)
            name.items[2 + (unsigned)rand_r(&seed) % (name.count - 2)] = "EINSKT_1"[round / 4 % 8];
        char text[4096];
        text[demangle_quick(buffer_text(task, &name), text, sizeof text - 1)] = '\0';
        if (!text[0])
            continue;
        taken++;
        char *wanted = cplus_demangle_v3(name.items, DMGL_PARAMS | DMGL_ANSI);
        if (!wanted || strcmp(text, wanted) != 0)
            fail_msg("%s: '%s', but libiberty has '%s'", name.items, text, wanted ? wanted : "");
        free(wanted);
    }
    assert_in_range(taken, 10000, 190000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_names_are_taken),
        cmocka_unit_test(other_names_go_to_libiberty),
        cmocka_unit_test(random_names_agree_with_libiberty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
