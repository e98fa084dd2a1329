// Text as editors save it, text at the limits, and text that is damaged.
#include "harness.h"

#include "base/file.h"

static const AsOptions gfx1100 = {.processor = "gfx1100", .no_files = true};

static Str example(Task *task) {
    return file_read(task, "../../docs/example/kernel.s");
}

static Str replaced(Task *task, Str text, char from, const char *to) {
    Buffer out = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_add(task, &out, text.data[i] == from ? to : text.data + i,
                   text.data[i] == from ? strlen(to) : 1);
    return buffer_str(&out);
}

static const char *repeated(Task *task, const char *text, size_t count) {
    Buffer out = {0};
    while (count--)
        buffer_add_text(task, &out, text);
    return buffer_text(task, &out);
}

static void expect_part(Task *task, const char *source, const char *part) {
    const char *outcome = outcome_of(task, &gfx1100, str_of(source));
    if (!strstr(outcome, part))
        fail_msg("no '%s' in:\n%.500s", part, outcome);
}

static void line_ends_and_marks_change_nothing(void **state) {
    Task *task = *state;
    Str clean = example(task);
    const char *wanted = outcome_of(task, &gfx1100, clean);
    assert_non_null(strstr(wanted, "symbol squares.kd"));
    const Str forms[] = {
        replaced(task, clean, '\n', "\r\n"),
        replaced(task, clean, '\n', "\r"),
        replaced(task, clean, '\n', " \t\n\n"),
        {clean.data, clean.size - 1},
        str_of(text_printf(task, "\xef\xbb\xbf%.*s", STR_ARG(clean))),
    };
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_string_equal(outcome_of(task, &gfx1100, forms[i]), wanted);
    expect_part(task, "s_nop 0\r\n.rept 2\r\ns_nop 0\r\nbad\r\n.endr\r\n", "a.s:4:1: instruction");
    expect_part(task, "\xff\xfe.", "UTF-16");
}

static void nesting_has_limits(void **state) {
    Task *task = *state;
    expect_part(
        task, text_printf(task, ".byte %s7%s", repeated(task, "(", 900), repeated(task, ")", 900)),
        "\n  07\n");
    expect_part(task, text_printf(task, ".byte %s", repeated(task, "(-", 100000)),
                "nests more than 1000");
    expect_part(task, text_printf(task, ".quad x%s", repeated(task, "+x", 100000)),
                "nests more than 1000");
    expect_part(task, "x = later\n.rept 2000\nx = x + 1\n.endr\n.quad x", "too long a chain");
    expect_part(task, ".macro m\nm\n.endm\nm", "nest more than 100 deep");
    expect_part(
        task,
        text_printf(task, ".amdgpu_metadata\n%s\n.end_amdgpu_metadata", repeated(task, "[", 1000)),
        "more than 64 deep");
}

static void sizes_have_limits(void **state) {
    Task *task = *state;
    expect_part(task, ".rept 1 << 40\ns_nop 0\n.endr", "more than 64 MiB of text");
    expect_part(task, ".rept 1 << 40\n.endr", "header");
    expect_part(task, ".fill 1 << 62, 8, 1", "more than 256 MiB");
    expect_part(task, ".bss\n.zero 1 << 40", "size=1099511627776");
    expect_part(task, ".bss\n.zero 1 << 62\n.zero 1 << 62", "would pass 2^63 bytes");
    expect_part(task, ".rept 1000\nbad\n.endr", "stopping after 100 errors");
    expect_part(task, ".include \"cases.c\"", "reading files is turned off");
}

// Either would take exponential or quadratic time if a variable's value were not remembered.
static void variables_are_evaluated_once(void **state) {
    expect_part(*state, "x = later\n.rept 60\nx = x + x\n.endr\n.quad x\nlater = 1",
                "\n  00000000 00000010\n");
    expect_part(*state, "x = 0\n.rept 100000\nx = x + 1\n.endr\n.long x", "\n  a0860100\n");
}

// Each use goes through 450 variables that wait for `later`.
static void waiting_variables_have_a_limit(void **state) {
    const char *form =
        "x = later\n.rept 450\nx = x + 1\n.endr\n.rept %d\n.short x\n.endr\nlater = 1";
    expect_part(*state, text_printf(*state, form, 1000), "\n  c301c301 ");
    expect_part(*state, text_printf(*state, form, 30000), "take too many steps");
}

static void section_numbers_pass_16_bits(void **state) {
    expect_part(*state, ".rept 65300\n.section .s\\+\n.endr\nlast: .quad last",
                "symbol last info=00 other=0 in=.s65299 ");
}

// outcome_of checks that each gives an object or an error, and sanitizers check the rest.
static void damaged_text_is_survived(void **state) {
    Task *task = *state;
    static const char signs[] = "\n\"'\\@:,()[]{}|-.0 \xff";
    Str clean = example(task);
    size_t refused = 0;
    for (size_t at = 0; at < clean.size; at += 3) {
        char *text = arena_copy(task, clean);
        text[at] = signs[at % (sizeof signs - 1)];
        refused += text_after(outcome_of(task, &gfx1100, (Str){text, clean.size}), "error") != NULL;
        outcome_of(task, &gfx1100, (Str){memcpy(RAW_ARRAY(task, char, at), text, at), at});
    }
    assert_in_range(refused, clean.size / 12, clean.size / 3 - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_ends_and_marks_change_nothing),
        cmocka_unit_test(nesting_has_limits),
        cmocka_unit_test(sizes_have_limits),
        cmocka_unit_test(variables_are_evaluated_once),
        cmocka_unit_test(waiting_variables_have_a_limit),
        cmocka_unit_test(section_numbers_pass_16_bits),
        cmocka_unit_test(damaged_text_is_survived),
    };
    return cmocka_run_group_tests(tests, start_task, finish_task);
}
