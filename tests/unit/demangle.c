// C++ names as people write them.
#include "base/demangle.h"
#include "fixture.h"

TASK_TEST(names_are_demangled_and_a_descriptor_keeps_its_suffix) {
    static const char *const cases[][2] = {
        {"_Z4axpyPU3AS1KfPS_", "axpy(float const AS1*, float const*)"},
        {"_ZNK3gpu4tileIfLj64EE3getEi", "gpu::tile<float, 64u>::get(int) const"},
        {"_Z5applyPFivE.kd", "apply(int (*)()).kd"},
        {"_Z5sca", "_Z5sca"},
        {"scale", "scale"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(demangle(task, cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_demangled_and_a_descriptor_keeps_its_suffix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
