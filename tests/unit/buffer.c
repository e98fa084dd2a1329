// Formatting, and the escaping that keeps users' text harmless.
#include "fixture.h"

TASK_TEST(formatting_fits_every_length) {
    for (int width = 1; width < 300; width++) {
        Buffer buffer = {0};
        buffer_printf(task, &buffer, "%*d", width, 7);
        buffer_printf(task, &buffer, "%*d", width, 8);
        const char *text = buffer_text(task, &buffer);
        assert_int_equal(strlen(text), 2 * width);
        assert_true(text[width - 1] == '7' && text[2 * width - 1] == '8');
    }
}

TASK_TEST(text_is_escaped_for_terminals_and_for_json) {
    const struct {
        Str text;
        const char *printable, *json;
    } cases[] = {
        {STR(""), "", "\"\""},
        {STR("caf\xc3\xa9 \xf0\x9f\x98\x80"), "caf\xc3\xa9 \xf0\x9f\x98\x80",
         "\"caf\xc3\xa9 \xf0\x9f\x98\x80\""},
        {STR("\"\\"), "\"\\", "\"\\\"\\\\\""},
        {STR("\t\n\0\x1b\x7f"), "\t\\x0a\\x00\\x1b\\x7f",
         "\"\\u0009\\u000a\\u0000\\u001b\\u007f\""},
        {STR("\xc2\x9b"), "\\xc2\\x9b", "\"\\u009b\""},                        // A C1 control.
        {STR("\xc0\xaf"), "\\xc0\\xaf", "\"\\ufffd\\ufffd\""},                 // Overlong.
        {STR("\xed\xa0\x80"), "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\""}, // A surrogate.
        {{"x\xe2\x82\xac", 3}, "x\\xe2\\x82", "\"x\\ufffd\\ufffd\""},          // Cut short.
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Buffer printable = {0}, json = {0};
        buffer_add_printable(task, &printable, cases[i].text);
        buffer_add_json(task, &json, cases[i].text);
        assert_string_equal(buffer_text(task, &printable), cases[i].printable);
        assert_string_equal(buffer_text(task, &json), cases[i].json);
    }
}

TASK_TEST(a_name_cannot_forge_a_line_of_a_message) {
    diag_error(task, MSG_USAGE, "bad %s", "a\n>>> b");
    diag_note(task, "in %s", "c\rd");
    assert_string_equal(diag_take(task)->text.items, "bad a\\x0a>>> b\n>>> in c\\x0dd");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formatting_fits_every_length),
        cmocka_unit_test(text_is_escaped_for_terminals_and_for_json),
        cmocka_unit_test(a_name_cannot_forge_a_line_of_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
