// Checking the values of options and storing them.
#include "driver/actions.h"

#include "base/diag.h"
#include "base/number.h"
#include "base/parallel.h"

// One use of an option.
typedef struct {
    ArgParser *parser;
    Config *config;
    const Option *option;
    const char *spelling, *value;
} Use;

static const char *label_of(Task *task, const Option *option) {
    OptionTable keywords = options_keywords();
    return options_find(keywords, str_of(option->name)) == option
               ? text_printf(task, "-z %s", option->name)
               : option_label(task, option);
}

static void reject_value(Task *task, const Use *use, const char *expected) {
    diag_error(task, MSG_BAD_OPTION_VALUE, "%s: expected %s, but got '%s'",
               label_of(task, use->option), expected, use->value);
}

static void *field_of(const Use *use) {
    return (char *)use->config + use->option->field;
}

static const char *unless_empty(const char *value) {
    return value && *value ? value : NULL;
}

// Flags and enumerations differ in size; the host is little-endian.
static void store(const Use *use, void *base, int number) {
    memcpy((char *)base + use->option->field, &number, use->option->field_size);
}

// Null after an error. `also` names a further form that the caller takes.
static const OptionWord *find_word(Task *task, const Use *use, const char *also) {
    for (const OptionWord *word = use->option->words; word->word; word++)
        if (text_equal(word->word, use->value))
            return word;
    reject_value(task, use, option_choices(task, use->option, also));
    return NULL;
}

static void choose(Task *task, const Use *use) {
    const OptionWord *word = use->value ? find_word(task, use, "") : NULL;
    store(use, use->config, word ? word->number : use->option->number);
}

static void set_number(Task *task, const Use *use) {
    uint64_t number = 0;
    if (!number_parse_c(str_of(use->value), &number))
        reject_value(task, use, "a number");
    else if (use->option->action == DO_PAGE_SIZE && !is_power_of_two(number))
        reject_value(task, use, "a power of 2");
    else
        *(OptionalNumber *)field_of(use) = (OptionalNumber){number, true};
}

// 0 after an error.
static uint64_t read_count(Task *task, const Use *use) {
    uint64_t number = 0;
    if (number_parse_c(str_of(use->value), &number) && number)
        return number;
    reject_value(task, use, "a positive number");
    return 0;
}

static const char *after_hex_prefix(const char *text) {
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? text + 2 : NULL;
}

static void add_section_start(Task *task, const Use *use) {
    SectionStart start = {use->option->text};
    const char *address = use->value;
    if (!start.name) {
        const char *equals = strchr(use->value, '=');
        if (!equals || equals == use->value) {
            reject_value(task, use, "NAME=ADDRESS");
            return;
        }
        start.name = arena_copy(task, (Str){use->value, (size_t)(equals - use->value)});
        address = equals + 1;
    }
    const char *digits = after_hex_prefix(address);
    if (number_parse(str_of(digits ? digits : address), 16, &start.address))
        VEC_PUSH(task, use->config->section_starts, start);
    else
        reject_value(task, use, "a hexadecimal address");
}

static void set_build_id_bytes(Task *task, const Use *use, Str digits) {
    size_t size = digits.size / 2;
    char *bytes = RAW_ARRAY(task, char, size);
    bool is_valid = size && digits.size % 2 == 0;
    for (size_t i = 0; is_valid && i < size; i++) {
        uint64_t byte = 0;
        is_valid = number_parse((Str){digits.data + 2 * i, 2}, 16, &byte);
        bytes[i] = (char)byte;
    }
    if (!is_valid) {
        reject_value(task, use, "pairs of hexadecimal digits after 0x");
        return;
    }
    use->config->build_id = BUILD_ID_HEX;
    use->config->build_id_bytes = (Str){bytes, size};
}

static void set_build_id(Task *task, const Use *use) {
    const char *digits = use->value ? after_hex_prefix(use->value) : NULL;
    if (digits) {
        set_build_id_bytes(task, use, str_of(digits));
        return;
    }
    const OptionWord *word = use->value ? find_word(task, use, "0xHEX") : use->option->words;
    if (word)
        use->config->build_id = (BuildId)word->number;
}

// Compiler drivers split -Wl, at commas, so the text may have escapes such as %2c.
static void set_package_metadata(Task *task, const Use *use) {
    Buffer json = {0};
    for (const char *at = use->value; *at; at += *at == '%' ? 3 : 1) {
        uint64_t byte = (uint8_t)*at;
        if (*at == '%' && !(at[1] && at[2] && number_parse((Str){at + 1, 2}, 16, &byte))) {
            reject_value(task, use, "two hexadecimal digits after each %");
            return;
        }
        VEC_PUSH(task, json, (char)byte);
    }
    use->config->package_metadata = buffer_str(&json);
}

static void add_tombstone(Task *task, const Use *use) {
    Str pattern = {use->value, strcspn(use->value, "=")};
    Tombstone tombstone = {glob_compile(arena_copy(task, pattern))};
    if (pattern.size && use->value[pattern.size] &&
        number_parse_c(str_of(use->value + pattern.size + 1), &tombstone.value))
        VEC_PUSH(task, use->config->tombstones, tombstone);
    else
        reject_value(task, use, "PATTERN=NUMBER");
}

static void set_unresolved(Task *task, const Use *use) {
    const OptionWord *word = find_word(task, use, "");
    if (!word)
        return;
    use->config->unresolved = word->number & REPORT_IN_OBJECTS ? POLICY_ERROR : POLICY_IGNORE;
    use->config->unresolved_shared = word->number & REPORT_IN_SHARED ? POLICY_ERROR : POLICY_IGNORE;
}

static void set_output_format(Task *task, const Use *use) {
    use->config->binary_output = text_equal(use->value, "binary");
    use->config->hip_host_output = text_equal(use->value, "hip-host");
    if (!use->config->binary_output && !use->config->hip_host_output &&
        !text_equal(use->value, "elf") && !text_equal(use->value, "elf64-amdgpu"))
        reject_value(task, use, "elf, elf64-amdgpu, binary or hip-host");
}

static void set_input_format(Task *task, const Use *use) {
    const OptionWord *word = find_word(task, use, "");
    use->parser->mode.is_raw_data = word && word->number;
}

static void exclude_libs(Task *task, const Use *use) {
    for (const char *at = use->value; *at; at += *at != '\0') {
        Str name = {at, strcspn(at, ",:")};
        if (name.size)
            VEC_PUSH(task, use->config->excluded_libs, arena_copy(task, name));
        at += name.size;
    }
}

static void pass_to_lto(Task *task, const Use *use) {
    const char *text = use->option->text;
    if (use->value && !*text)
        text = use->value;
    else if (use->value)
        text =
            text_printf(task, "%s%s%s", text, use->option->value[0] == '[' ? "=" : "", use->value);
    VEC_PUSH(task, use->config->lto_options, text);
}

static void report_host_link(Task *task, const Use *use) {
    if (use->parser->is_host_link)
        return;
    use->parser->is_host_link = true;
    diag_error(task, MSG_HOST_LINK,
               "%s%s%s: this is a host link, and amdgpu-ld links only AMDGPU code (elf64_amdgpu)",
               option_label(task, use->option), use->value ? " " : "",
               use->value ? use->value : "");
    diag_note(task, "give amdgpu-ld to the device link only: with HIP or OpenMP, --ld-path and "
                    "-fuse-ld choose the host's linker");
}

static void refuse(Task *task, const Use *use) {
    diag_error(task, MSG_UNSUPPORTED_OPTION, "%s is not supported", label_of(task, use->option));
    if (use->option->text)
        diag_note(task, "%s", use->option->text);
}

// --start-group and --start-lib do not nest, in themselves or in each other.
static void bracket(Task *task, const Use *use, bool *is_inside) {
    bool opens = use->option->number;
    if (opens && (use->parser->in_group || use->parser->mode.in_lib))
        diag_error(task, MSG_MISPLACED_OPTION, "nested %s: the last %s is still open",
                   use->spelling, use->parser->in_group ? "--start-group" : "--start-lib");
    else if (!opens && !*is_inside)
        diag_error(task, MSG_MISPLACED_OPTION, "stray %s: there is nothing to end", use->spelling);
    *is_inside = opens;
}

static void pop_state(Task *task, ArgParser *parser) {
    if (parser->saved_modes.count == 0) {
        diag_error(task, MSG_MISPLACED_OPTION, "--pop-state without --push-state");
        return;
    }
    bool in_lib = parser->mode.in_lib;
    parser->mode = parser->saved_modes.items[--parser->saved_modes.count];
    parser->mode.in_lib = in_lib;
}

static void apply_keyword(Task *task, const Use *use) {
    Str name = {use->value, strcspn(use->value, "=")};
    const char *value = name.data[name.size] ? name.data + name.size + 1 : NULL;
    const Option *keyword = options_find(options_keywords(), name);
    if (keyword && !keyword->value == !value) {
        option_apply(task, use->parser, keyword, use->value, value);
        return;
    }
    if (keyword && keyword->value) {
        diag_warn(task, MSG_UNKNOWN_KEYWORD, "-z %s has no value, so it is ignored; write -z %s%s",
                  keyword->name, keyword->name, keyword->value);
        return;
    }
    // Only a warning, as in other linkers: build systems try keywords to see which exist.
    diag_warn(task, MSG_UNKNOWN_KEYWORD, "unknown -z value: %s", use->value);
    const Option *nearest = options_nearest(options_keywords(), name);
    if (nearest)
        diag_note(task, "did you mean '-z %s%s'?", nearest->name,
                  nearest->value ? nearest->value : "");
}

void option_add_input(Task *task, ArgParser *parser, InputKind kind, const char *name, Str bytes) {
    VEC_PUSH(task, parser->config->inputs, (InputSpec){kind, parser->mode, name, bytes});
}

void option_apply(Task *task, ArgParser *parser, const Option *option, const char *spelling,
                  const char *value) {
    Config *config = parser->config;
    const Use *use = &(Use){parser, config, option, spelling, value};
    switch ((OptionAction)option->action) {
    case DO_MAGIC:
        parser->mode.is_static = true;
        __attribute__((fallthrough));
    case DO_SET:
        store(use, config, option->number);
        break;
    case DO_CHOOSE:
        choose(task, use);
        break;
    case DO_TEXT:
        *(const char **)field_of(use) = value;
        break;
    case DO_TEXT_OR_NONE:
        *(const char **)field_of(use) = unless_empty(value);
        break;
    case DO_APPEND:
        VEC_PUSH(task, *(TextVec *)field_of(use), value);
        break;
    case DO_NUMBER:
    case DO_PAGE_SIZE:
        set_number(task, use);
        break;
    case DO_REPORT:
        store(use, config, true);
        *(const char **)((char *)config + option->number) = unless_empty(value);
        break;
    case DO_MODE:
        store(use, &parser->mode, option->number);
        break;
    case DO_INPUT:
        option_add_input(task, parser, option->number, value, (Str){0});
        break;
    case DO_LTO_COUNT:
        read_count(task, use);
        __attribute__((fallthrough));
    case DO_LTO:
        pass_to_lto(task, use);
        break;
    case DO_SECTION_START:
        add_section_start(task, use);
        break;
    case DO_ALIAS: // The parser has looked through it.
    case DO_NOTHING:
        if (option->words)
            find_word(task, use, "");
        break;
    case DO_REFUSE:
        refuse(task, use);
        break;
    case DO_HOST_LINK:
        report_host_link(task, use);
        break;
    case DO_BUILD_ID:
        set_build_id(task, use);
        break;
    case DO_DEFAULT_SCRIPT:
        parser->default_script = value;
        break;
    case DO_EMULATION:
        if (!text_equal(value, "elf64_amdgpu"))
            report_host_link(task, use);
        break;
    case DO_EXCLUDE_LIBS:
        exclude_libs(task, use);
        break;
    case DO_GROUP:
        bracket(task, use, &parser->in_group);
        break;
    case DO_INPUT_FORMAT:
        set_input_format(task, use);
        break;
    case DO_KEYWORD:
        apply_keyword(task, use);
        break;
    case DO_LIB:
        bracket(task, use, &parser->mode.in_lib);
        break;
    case DO_OUTPUT_FORMAT:
        set_output_format(task, use);
        break;
    case DO_PACKAGE_METADATA:
        set_package_metadata(task, use);
        break;
    case DO_POP_STATE:
        pop_state(task, parser);
        break;
    case DO_PRINT_MAP:
        if (!config->map_file)
            config->map_file = "-";
        break;
    case DO_PUSH_STATE:
        VEC_PUSH(task, parser->saved_modes, parser->mode);
        break;
    case DO_THREADS:
        config->threads = (unsigned)min_u64(read_count(task, use), MAX_THREADS);
        break;
    case DO_TOMBSTONE:
        add_tombstone(task, use);
        break;
    case DO_UNRESOLVED:
        set_unresolved(task, use);
        break;
    case DO_WARN_UNRESOLVED:
        parser->warn_unresolved = option->number;
        break;
    }
}
