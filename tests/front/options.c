// The option table, the argument parser and response files.
#include "messages.h"

#include "base/file.h"
#include "driver/args.h"
#include "driver/response.h"

static TextVec split(Task *task, const char *text) {
    return response_split(task, source_new(task, "args", str_of(text)));
}

// One call per argument, which is the hardest way for a caller to pass them.
static Config *parse(Task *task, const char *line) {
    ArgParser parser = {NEW(task, Config)};
    TextVec arguments = split(task, line);
    VEC_EACH (argument, arguments)
        args_parse(task, &parser, 1, argument);
    args_finish(task, &parser);
    return parser.config;
}

static const char *joined(Task *task, TextVec texts) {
    Buffer out = {0};
    VEC_EACH (text, texts)
        buffer_printf(task, &out, "[%s]", *text);
    return buffer_text(task, &out);
}

TEST(tables_are_sorted_and_aliases_resolve) {
    OptionTable tables[] = {options_table(), options_keywords()};
    for (OptionTable *table = tables; table < tables + COUNT(tables); table++) {
        for (const Option *row = table->rows; row < table->rows + table->count; row++) {
            assert_true(row == table->rows || strcmp(row[-1].name, row->name) < 0);
            assert_ptr_equal(options_find(*table, str_of(row->name)), row);
            assert_true(!row->help == (row->topic == TOPIC_NONE));
            if (row->action == DO_ALIAS)
                assert_int_not_equal(options_find(*table, str_of(row->text))->action, DO_ALIAS);
        }
    }
}

TASK_TEST(the_manual_holds_the_help) {
    Buffer help = options_help(task);
    Str page = file_read(task, PROJECT_DIR "/docs/options.md");
    if (!memmem(page.data, page.size, help.items, help.count))
        fail_msg("docs/options.md is out of date: run scripts/update-manual");
}

TASK_TEST(every_spelling_gives_the_value) {
    const char *lines[] = {"-e f", "-ef", "--entry f", "--entry=f", "-entry f", "-entry=f"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_string_equal(parse(task, lines[i])->entry, "f");
    assert_string_equal(parse(task, "-omagic")->output, "magic");
    assert_true(parse(task, "--omagic")->omagic);
    assert_string_equal(parse(task, "-o -shared")->output, "-shared");
    assert_string_equal(joined(task, parse(task, "-L=a -L b --library-path=c")->library_dirs),
                        "[=a][b][c]");
    assert_true(parse(task, "-znow")->z_now);
    assert_false(parse(task, "-z now -z lazy")->z_now);
    assert_int_equal(parse(task, "-z max-page-size=0x10000")->max_page_size.value, 65536);
    assert_int_equal(parse(task, "-Ttext 100")->section_starts.items[0].address, 0x100);
    assert_int_equal(parse(task, "--image-base=010")->image_base.value, 8);
    assert_string_equal(take_messages(task), "");
}

TASK_TEST(an_optional_value_is_never_the_next_argument) {
    Config *config = parse(task, "--build-id md5");
    assert_int_equal(config->build_id, BUILD_ID_SHA1);
    assert_string_equal(config->inputs.items[0].name, "md5");
    assert_memory_equal(parse(task, "--build-id=0x0aFf")->build_id_bytes.data, "\x0a\xff", 2);
}

TASK_TEST(modes_hold_from_where_they_stand) {
    Config *config = parse(task, "a --push-state --whole-archive -static -lb --pop-state c "
                                 "--start-lib d --end-lib");
    const InputSpec *inputs = config->inputs.items;
    assert_false(inputs[0].mode.whole_archive);
    assert_true(inputs[1].kind == INPUT_LIBRARY && inputs[1].mode.whole_archive &&
                inputs[1].mode.is_static);
    assert_false(inputs[2].mode.whole_archive || inputs[2].mode.is_static || inputs[2].mode.in_lib);
    assert_true(inputs[3].mode.in_lib);
}

TASK_TEST(lto_options_take_the_plugins_spelling) {
    Config *config = parse(task, "-plugin-opt=mcpu=gfx90a -mllvm -x=1 --lto-O2 --lto-CGO2 "
                                 "--lto-partitions 8 --thinlto-jobs=2 --thinlto-index-only "
                                 "--thinlto-index-only=f --lto-newpm-passes=p");
    assert_string_equal(joined(task, config->lto_options),
                        "[mcpu=gfx90a][-x=1][O2][CGO2][lto-partitions=8][jobs=2]"
                        "[thinlto-index-only][thinlto-index-only=f][lto-newpm-passes=p]");
}

TASK_TEST(the_last_word_on_undefined_symbols_wins) {
    assert_int_equal(parse(task, "--no-undefined -z undefs")->unresolved, POLICY_IGNORE);
    assert_int_equal(parse(task, "--warn-unresolved-symbols")->unresolved, POLICY_WARN);
    assert_int_equal(parse(task, "--warn-unresolved-symbols -shared")->unresolved, POLICY_IGNORE);
    Config *config = parse(task, "--unresolved-symbols=ignore-in-shared-libs");
    assert_int_equal(config->unresolved, POLICY_ERROR);
    assert_int_equal(config->unresolved_shared, POLICY_IGNORE);
}

TASK_TEST(response_files_follow_gnu_quoting) {
    assert_string_equal(joined(task, split(task, "\xef\xbb\xbf"
                                                 "a\\ b\t'c \"d' \"e\\\"\"f\r\n\"\" g\\\r\nh")),
                        "[a b][c \"d][e\"f][][g][h]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_sorted_and_aliases_resolve),
        cmocka_unit_test(the_manual_holds_the_help),
        cmocka_unit_test(every_spelling_gives_the_value),
        cmocka_unit_test(an_optional_value_is_never_the_next_argument),
        cmocka_unit_test(modes_hold_from_where_they_stand),
        cmocka_unit_test(lto_options_take_the_plugins_spelling),
        cmocka_unit_test(the_last_word_on_undefined_symbols_wins),
        cmocka_unit_test(response_files_follow_gnu_quoting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
