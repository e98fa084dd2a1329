// The syntax trees of scripts, and the parser's limits.
#include "messages.h"

#include "script/script.h"

#include <elf.h>

typedef struct {
    Script script;
    Str text;
} Parsing;

static void run_parser(Task *task, void *arg) {
    Parsing *parsing = arg;
    script_parse(task, &parsing->script, source_new(task, "s.ld", parsing->text), &(TextVec){0});
}

// Null if it is refused. The copy has no terminator, so a sanitizer sees a read past the end.
static const Script *try_parse(Task *task, Str text) {
    Parsing *parsing = NEW(task, Parsing);
    parsing->text =
        (Str){memcpy(RAW_ARRAY(task, char, text.size), text.data, text.size), text.size};
    return task_run(task, run_parser, parsing) ? &parsing->script : NULL;
}

static const Script *parse(Task *task, const char *text) {
    const Script *script = try_parse(task, str_of(text));
    assert_string_equal(take_messages(task), "");
    return script;
}

static const char *refusal(Task *task, const char *text) {
    assert_null(try_parse(task, str_of(text)));
    return take_messages(task);
}

static bool same_tree(const Expr *a, const Expr *b) {
    if (!a || !b)
        return a == b;
    return a->kind == b->kind && a->number == b->number &&
           text_equal(a->name ? a->name : "", b->name ? b->name : "") &&
           same_tree(a->args[0], b->args[0]) && same_tree(a->args[1], b->args[1]) &&
           same_tree(a->args[2], b->args[2]);
}

TASK_TEST(expressions_group_as_in_c) {
    const char *pairs[] = {
        "x = a-b-c*d;          x = (a - b) - (c * d);",
        "x = a|b^c&d==e<f<<g;  x = a | (b ^ (c & (d == (e < (f << g)))));",
        "x = a||b&&!c;         x = a || (b && (!c));",
        "x = a?b:c?d:e;        x = a ? b : (c ? d : e);",
        "x<<=1+2;              x = x << (1 + 2);",
        "x-=-1;                x = x - (-1);",
        "x = 4K+1m+10h+0x1F+010; x = 4096 + 1048576 + 16 + 31 + 10;",
        "x = SEGMENT_START(\"text\", 5); x = +5;",
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        const Command *commands = parse(task, pairs[i])->commands.items;
        assert_true(same_tree(commands[0].value, commands[1].value));
    }
    const Command *unlike = parse(task, "x = a-b-c; x = a-(b-c);")->commands.items;
    assert_false(same_tree(unlike[0].value, unlike[1].value));
}

TASK_TEST(a_rule_splits_at_sorts_and_exclusions) {
    const Script *script = parse(task, "SECTIONS{.a:{KEEP(lib-x.a:(.a .b EXCLUDE_FILE(*x.o) .c .d "
                                       "SORT(SORT_BY_ALIGNMENT(.e*))))}}");
    const InputRule *rule = script->commands.items[0].output->commands.items[0].rule;
    assert_true(rule->keep);
    assert_string_equal(rule->file.pattern, "lib-x.a:*");
    assert_int_equal(rule->patterns.count, 3);
    const SectionPattern *patterns = rule->patterns.items;
    assert_true(patterns[0].names.count == 2 && patterns[0].excluded_files.count == 0);
    assert_true(patterns[1].names.count == 2 && patterns[1].excluded_files.count == 1);
    assert_true(patterns[2].outer_sort == SORT_NAME && patterns[2].inner_sort == SORT_ALIGNMENT);
}

TASK_TEST(a_fill_does_not_divide_by_discard) {
    const Script *script = parse(task, "SECTIONS { .a : {} =0x11 /DISCARD/ : {} }");
    assert_int_equal(script->commands.items[0].output->fill->number, 0x11);
    assert_string_equal(script->commands.items[1].output->name, "/DISCARD/");
}

TASK_TEST(region_attributes_negate_after_a_bang) {
    const RegionSpec *region = parse(task, "MEMORY{m(rx!w):o=1,l=2}")->regions.items;
    assert_int_equal(region->flags, SHF_EXECINSTR);
    assert_int_equal(region->inverted_flags, SHF_WRITE);
    assert_int_equal(region->negative_flags, SHF_WRITE);
    assert_int_equal(region->negative_inverted_flags, 0);
}

TASK_TEST(every_cut_of_a_block_is_refused_with_a_place) {
    Str whole = STR("SECTIONS { /* c */ \"a b\" 1 + 2 (TYPE=SHT_NOTE) : AT(3) ALIGN(4) { "
                    "PROVIDE(x = MAX(1, 2) ? . : 3); INPUT_SECTION_FLAGS(!SHF_WRITE & 2) "
                    "*(SORT(.a)) LONG(1) } >r :p =5 OVERLAY : { o { a.o } } ASSERT(1, \"m\") }");
    assert_non_null(try_parse(task, whole));
    for (size_t size = 1; size < whole.size; size++) {
        assert_null(try_parse(task, (Str){whole.data, size}));
        assert_contains(take_messages(task), "s.ld:1:");
    }
}

static const char *repeated(Task *task, const char *piece) {
    Buffer text = {0};
    buffer_add_text(task, &text, "x = ");
    for (int i = 0; i < 100000; i++)
        buffer_add_text(task, &text, piece);
    return buffer_text(task, &text);
}

TASK_TEST(deep_expressions_are_refused) {
    const char *nests[] = {"(", "-", "+", "1?", "1?1:", "ALIGN(", "1+("};
    for (size_t i = 0; i < COUNT(nests); i++)
        assert_contains(refusal(task, repeated(task, nests[i])), "nests more than 256 deep");
    assert_contains(refusal(task, repeated(task, "1+")), "more than 1000 operations");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_group_as_in_c),
        cmocka_unit_test(a_rule_splits_at_sorts_and_exclusions),
        cmocka_unit_test(a_fill_does_not_divide_by_discard),
        cmocka_unit_test(region_attributes_negate_after_a_bang),
        cmocka_unit_test(every_cut_of_a_block_is_refused_with_a_place),
        cmocka_unit_test(deep_expressions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
