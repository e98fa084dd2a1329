// One Symbol for each name, however the table grows and however many threads ask.
#include "model/symbol_table.h"
#include "fixture.h"

enum { NAMES = 5000, LISTS = 8 };

TASK_TEST(symbols_keep_their_address_as_the_table_grows) {
    SymbolTable table = {0};
    Symbol **symbols = NEW_ARRAY(task, Symbol *, NAMES);
    assert_null(symbol_table_find(&table, STR("s0")));
    for (size_t i = 0; i < NAMES; i++)
        symbols[i] = symbol_table_intern(task, &table, text_printf(task, "s%zu", i));
    for (size_t i = 0; i < NAMES; i++) {
        const char *name = text_printf(task, "s%zu", i);
        assert_string_equal(symbols[i]->name, name);
        assert_ptr_equal(symbol_table_find(&table, str_of(name)), symbols[i]);
        assert_ptr_equal(symbol_table_intern(task, &table, name), symbols[i]);
    }
    assert_null(symbol_table_find(&table, STR("s")));
    assert_int_equal(table.count, NAMES);
}

typedef struct {
    SymbolTable table;
    Str names[NAMES];
    Symbol *symbols[LISTS][NAMES];
} Race;

static void intern_list(Task *task, void *arg, size_t item) {
    Race *race = arg;
    symbol_table_intern_all(task, &race->table, race->names, NAMES, race->symbols[item]);
}

TASK_TEST(threads_that_intern_one_name_get_one_symbol) {
    Race *race = NEW(task, Race);
    for (size_t i = 0; i < NAMES; i++)
        race->names[i] = str_of(text_printf(task, "s%zu", i / 2));
    force_threads(task, 4);
    symbol_table_reserve(task, &race->table, NAMES / 2);
    parallel_for(task, LISTS, 0, intern_list, race);
    for (size_t list = 0; list < LISTS; list++)
        for (size_t i = 0; i < NAMES; i++) {
            assert_ptr_equal(race->symbols[list][i], race->symbols[0][i & ~(size_t)1]);
            assert_true(str_equal(symbol_name(race->symbols[list][i]), race->names[i]));
        }
    assert_int_equal(race->table.count, NAMES / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_keep_their_address_as_the_table_grows),
        cmocka_unit_test(threads_that_intern_one_name_get_one_symbol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
