// No input can make a pass change a bound symbol, so the check is tried on symbols made by hand.
#include "symbols/frozen.h"

#include "messages.h"

static Link *link_with(Task *task, Symbol *symbol) {
    Link *link = NEW(task, Link);
    VEC_PUSH(task, link->symbol_ranges, (FileRange){0});
    link->listed = NEW(task, SymbolVec);
    VEC_PUSH(task, *link->listed, symbol);
    freeze_symbols(task, link);
    return link;
}

static bool is_reported(Task *task, Link *link) {
    check_frozen_symbols(task, link);
    return strstr(take_messages(task), "changed after it was bound") != NULL;
}

TASK_TEST(notices_a_new_section_kind_or_export) {
    Section sections[2] = {0};
    Symbol symbol = {.name = "f", .kind = SYMBOL_DEFINED, .section = &sections[0]};
    Link *link = link_with(task, &symbol);
    assert_false(is_reported(task, link));

    symbol.section = &sections[1];
    assert_true(is_reported(task, link));
    symbol.section = &sections[0];

    symbol.kind = SYMBOL_ABSOLUTE;
    assert_true(is_reported(task, link));
    symbol.kind = SYMBOL_DEFINED;

    symbol_mark(&symbol, SYMBOL_EXPORTED);
    assert_true(is_reported(task, link));
}

TASK_TEST(holds_only_the_export_of_a_late_symbol) {
    Section section = {0};
    Symbol symbol = {.name = "size", .kind = SYMBOL_ABSOLUTE, .flags = SYMBOL_LATE};
    Link *link = link_with(task, &symbol);
    symbol.kind = SYMBOL_DEFINED;
    symbol.section = &section;
    assert_false(is_reported(task, link));
    symbol_mark(&symbol, SYMBOL_PREEMPTIBLE);
    assert_true(is_reported(task, link));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(notices_a_new_section_kind_or_export),
                                       cmocka_unit_test(holds_only_the_export_of_a_late_symbol)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
