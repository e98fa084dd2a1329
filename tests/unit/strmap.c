// The map from strings to pointers.
#include "base/strmap.h"
#include "fixture.h"

TASK_TEST(keys_survive_growth) {
    StrMap map = {0};
    assert_null(strmap_get(&map, STR("0")));
    for (uintptr_t i = 1; i <= 5000; i++) {
        void **slot = strmap_slot(task, &map, str_of(text_printf(task, "%zu", i)));
        assert_null(*slot);
        *slot = (void *)i;
    }
    for (uintptr_t i = 0; i <= 5000; i++)
        assert_int_equal((uintptr_t)strmap_get(&map, str_of(text_printf(task, "%zu", i))), i);
    assert_int_equal((uintptr_t)*strmap_slot(task, &map, STR("77")), 77);
    assert_int_equal(map.count, 5000);
}

TASK_TEST(a_key_is_all_its_bytes) {
    Str keys[] = {STR(""), STR("a"), STR("a\0"), STR("a\0b"), STR("ab")};
    StrMap map = {0};
    for (size_t i = 0; i < COUNT(keys); i++)
        *strmap_slot(task, &map, keys[i]) = &keys[i];
    for (size_t i = 0; i < COUNT(keys); i++)
        assert_ptr_equal(strmap_get(&map, keys[i]), &keys[i]);
    assert_ptr_equal(strmap_get(&map, (Str){"abc", 2}), &keys[4]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_survive_growth),
        cmocka_unit_test(a_key_is_all_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
