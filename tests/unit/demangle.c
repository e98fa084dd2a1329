// C++ names as people write them.
#include "base/demangle.h"
#include "fixture.h"
#include "system/system.h"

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

static const char *repeated(Task *task, const char *text, size_t count) {
    Buffer all = {0};
    while (count--)
        buffer_add_text(task, &all, text);
    return buffer_text(task, &all);
}

static void demangle_long_names(Task *task, void *arg) {
    (void)arg;
    for (size_t count = 1; count <= 900; count += 1 + count / 3) {
        const char *name = text_printf(task, "_Z4gemmIJ%siEEvv.kd",
                                       repeated(task, "32a_tile_descriptor_of_a_long_name", count));
        const char *wanted =
            text_printf(task, "void gemm<%sint>().kd",
                        repeated(task, "a_tile_descriptor_of_a_long_name, ", count));
        Buffer text = {0};
        demangle_into(task, &text, name);
        assert_string_equal(buffer_text(task, &text), wanted);
        assert_string_equal(demangle(task, name), wanted);
    }
}

// Each nests one construct. They get no more stack than was worked out for them, or they crash.
static void demangle_deep_names(Task *task, void *arg) {
    (void)arg;
    static const char *const parts[][4] = {
        {"_Z1f", "P", "i", ""},           {"_Z1f", "F", "i", "vE"},
        {"_Z1f", "A_", "i", ""},          {"_Z1f", "1aI", "i", "E"},
        {"_Z1fI", "J", "i", "E"},         {"_Z", "Z", "1f", "E1a"},
        {"_Z1fIX", "ng", "Li1EEEvv", ""}, {"_Z1fIiEv", "i", "", ""},
        {"_Z1f", "KP", "i", ""},          {"_Z1fIiEv", "1aIRT_E", "", ""},
        {"_Z", "GA", "1f", ""},           {"_Z1f", "M1a", "i", ""},
        {"_Z1f", "Dp", "i", ""},          {"_Z1fIX", "tl1a", "", "E"},
        {"_Z1f", "DTcv", "i", "Li1EE"},
    };
    size_t demangled = 0;
    for (size_t i = 0; i < COUNT(parts); i++) {
        for (size_t depth = 1; depth < 100000; depth += 1 + depth / 2) {
            const char *name =
                text_printf(task, "%s%s%s%s", parts[i][0], repeated(task, parts[i][1], depth),
                            parts[i][2], repeated(task, parts[i][3], depth));
            demangled += demangle(task, name) != name;
        }
    }
    assert_in_range(demangled, 100, 400);
}

// A host's thread-local variables must not come out of the stacks that the library asks for.
static _Thread_local volatile char storage_of_host[512 << 10];

static void *run_bodies(void *arg) {
    storage_of_host[0] = 1;
    with_task(demangle_long_names);
    with_task(demangle_deep_names);
    return arg;
}

TEST(any_name_can_be_demangled_on_a_small_stack) {
    pthread_t thread;
    assert_int_equal(system_start_thread(&thread, 128 << 10, run_bodies, NULL), 0);
    pthread_join(thread, NULL);
    run_bodies(NULL);
}

// Each pair holds the one before it twice.
TASK_TEST(a_name_that_explodes_stays_mangled) {
    Buffer name = {0};
    buffer_add_text(task, &name, "_Z1f1p1a");
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++) {
        buffer_printf(task, &name, "S_IS%c_S%c_E", *last, *last);
        const char *mangled = buffer_text(task, &name);
        if (*last == '3' || *last == 'Z')
            assert_int_equal(demangle(task, mangled) == mangled, *last == 'Z');
    }
}

TASK_TEST(control_characters_are_escaped) {
    Buffer text = {0};
    demangle_into(task, &text, "_Z3a\033bv");
    assert_string_equal(buffer_text(task, &text), "a\\x1bb()");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_demangled_and_a_descriptor_keeps_its_suffix),
        cmocka_unit_test(any_name_can_be_demangled_on_a_small_stack),
        cmocka_unit_test(a_name_that_explodes_stays_mangled),
        cmocka_unit_test(control_characters_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
