// Takes the LTO options apart, and chooses the back end that can do what they ask.
//
// The options come in the spelling of LLVM's plugin, and those of ld.lld that the plugin has no
// word for come without their two dashes. Any other that starts with a dash is for LLVM itself.
#include "lto/worker/worker.h"

#include <stddef.h>

const char *const stage_names[STAGE_COUNT] = {
    "preopt",     "promote",    "internalize",   "import",  "opt",
    "precodegen", "resolution", "combinedindex", "prelink",
};

enum {
    PLUGIN = 1 << BACKEND_PLUGIN,
    C_API = 1 << BACKEND_C_API,
    LIBLTO = 1 << BACKEND_LIBLTO,
    ANY = PLUGIN | C_API | LIBLTO,
};

typedef enum {
    DROP,        // It changes nothing for AMDGPU, or asks for what is always done.
    STORE_TEXT,  // At `field`.
    STORE_FLAG,  // `number`, at `field`.
    SET_PRODUCT, // To `number`.
    ADD_FEATURES,
    ADD_STAGE,
    PASS_TO_LLVM, // As `spelling` and its value, if there is a spelling.
    PASS_TO_PLUGIN,
} Action;

typedef struct {
    const char *name; // It matches alone, or before "=VALUE".
    uint8_t backends; // Those that can do it.
    Action action;
    size_t field;
    int number;
    const char *spelling;
    const char *otherwise; // What the other back ends do, with a warning. Without it, they refuse.
} Rule;

#define TEXT(name) STORE_TEXT, offsetof(Settings, name)
#define FLAG(name, value) STORE_FLAG, offsetof(Settings, name), (value)

static const Rule rules[] = {
    {"mcpu", ANY, TEXT(processor)},
    {"-mcpu", ANY, TEXT(processor)},
    {"-mattr", ANY, ADD_FEATURES},
    {"O", ANY, TEXT(level)},
    {"CGO", C_API, TEXT(codegen_level), .otherwise = "code is generated at the level of --lto-O"},
    {"disable-verify", ANY, FLAG(skips_verifying, true)},
    {"debug-pass-manager", PLUGIN | C_API, FLAG(traces_passes, true)},
    {"lto-newpm-passes", C_API, TEXT(passes)},
    {"lto-aa-pipeline", C_API, TEXT(alias_analyses)},
    {"whole-program-visibility", PLUGIN, FLAG(has_whole_program, true),
     .otherwise = "calls through public vtables stay indirect"},
    {"no-whole-program-visibility", ANY, FLAG(has_whole_program, false)},

    {"emit-asm", PLUGIN | C_API, SET_PRODUCT, .number = PRODUCT_ASSEMBLY},
    {"emit-llvm", C_API, SET_PRODUCT, .number = PRODUCT_BITCODE,
     .otherwise = "the bitcode is merged, but not optimised"},
    {"emit-llvm", PLUGIN | C_API, DROP},
    {"obj-path", ANY, TEXT(object_path)},
    {"save-temps", PLUGIN | C_API, ADD_STAGE},
    {"thinlto-index-only", PLUGIN, FLAG(makes_no_objects, true)},
    {"thinlto-index-only", PLUGIN, PASS_TO_PLUGIN},
    {"disable-output", PLUGIN, FLAG(makes_no_objects, true)},
    {"disable-output", PLUGIN, PASS_TO_PLUGIN},

    // These change how fast code is generated, not what it does. Only the plugin uses them.
    {"jobs", ANY, PASS_TO_PLUGIN},
    {"lto-partitions", ANY, TEXT(partitions)},
    {"cache-dir", ANY, TEXT(cache_folder)},
    {"cache-policy", ANY, PASS_TO_PLUGIN},
    {"thinlto", ANY, PASS_TO_PLUGIN},
    {"lto", ANY, DROP}, // Each module of unified bitcode is compiled as it was made: thin or full.

    {"lto-basic-block-sections", PLUGIN | LIBLTO, PASS_TO_LLVM,
     .spelling = "-basic-block-sections"},
    {"lto-basic-block-address-map", PLUGIN | LIBLTO, PASS_TO_LLVM,
     .spelling = "-basic-block-address-map"},
    {"lto-unique-basic-block-section-names", PLUGIN | LIBLTO, PASS_TO_LLVM,
     .spelling = "-unique-basic-block-section-names"},
    {"no-lto-basic-block-address-map", ANY, DROP},
    {"no-lto-unique-basic-block-section-names", ANY, DROP},
    {"no-lto-validate-all-vtables-have-type-infos", ANY, DROP},
    {"load-pass-plugin", 0, DROP}, // No library of LLVM's has a way to load one.

    {"-function-sections", ANY, DROP},
    {"-data-sections", ANY, DROP},
    {"-addrsig", ANY, DROP},
    {"-float-abi", ANY, DROP},
    {"-emulated-tls", ANY, DROP},
    {"-debugger-tune=gdb", ANY, DROP},
};

// How the options start that only the plugin can do, and that need no work from us.
static const char *const plugin_options[] = {
    "cs-profile-",
    "dwo_dir=",
    "opt-remarks-",
    "sample-profile=",
    "stats-file=",
    "thinlto-emit-imports-files",
    "thinlto-object-suffix-replace=",
    "thinlto-prefix-replace=",
    "time-trace",
};

// The options that only the plugin and libLTO apply to the code generator. The C API has no way to
// set what they set. Each has a space on both sides.
static const char generator_options[] =
    " align-loops basic-block-address-map basic-block-sections call-graph-section code-model"
    " debug-entry-values debugger-tune denormal-fp-math denormal-fp-math-f32 disable-tail-calls"
    " emit-call-site-info enable-no-infs-fp-math enable-no-nans-fp-math"
    " enable-no-signed-zeros-fp-math enable-no-trapping-fp-math enable-approx-func-fp-math"
    " enable-sign-dependent-rounding-fp-math enable-unsafe-fp-math force-dwarf-frame-section"
    " fp-contract frame-pointer nozero-initialized-in-bss relocation-model separate-named-sections"
    " split-machine-functions stack-size-section stack-symbol-ordering stackrealign strict-dwarf"
    " tailcallopt trap-func unique-basic-block-section-names unique-section-names use-ctors"
    " vector-library ";

// One option and a rule that matches it.
typedef struct {
    const char *option, *value;
    Rule rule;
} Use;

typedef VEC(Use) UseVec;

// The value, which is empty if there is none; null if the rule is for another option.
static const char *match(const Rule *rule, const char *option) {
    const char *rest = text_after(option, rule->name);
    if (!rest)
        return NULL;
    if (rule->name[strlen(rule->name) - 1] == 'O') // The level follows directly.
        return rest;
    return *rest == '=' ? rest + 1 : *rest ? NULL : rest;
}

static bool is_for_plugin(const char *option) {
    for (size_t i = 0; i < COUNT(plugin_options); i++)
        if (text_after(option, plugin_options[i]))
            return true;
    return false;
}

static Rule rule_for_unlisted(Task *task, const char *option, const char *previous) {
    if (option[0] == '-') {
        const char *name = text_printf(task, " %.*s ", (int)strcspn(option + 1, "="), option + 1);
        return (Rule){option, strstr(generator_options, name) ? PLUGIN | LIBLTO : ANY,
                      PASS_TO_LLVM};
    }
    if (is_for_plugin(option))
        return (Rule){option, PLUGIN, PASS_TO_PLUGIN};
    // The plugin would hand one of ld.lld's on to LLVM, which would die of it.
    if (text_after(option, "lto-") || text_after(option, "no-lto-") ||
        text_after(option, "thinlto-"))
        return (Rule){option};
    // It may be a value, as in -mllvm -inline-threshold -mllvm 100.
    return previous[0] == '-' && !strchr(previous, '=') ? (Rule){option, ANY, PASS_TO_LLVM}
                                                        : (Rule){option, PLUGIN, PASS_TO_PLUGIN};
}

static UseVec match_all(Task *task, TextVec options) {
    UseVec uses = {0};
    VEC_EACH (each, options) {
        const char *option = text_after(*each, "--") ? *each + 1 : *each; // LLVM takes either.
        size_t before = uses.count;
        for (const Rule *rule = rules; rule < rules + COUNT(rules); rule++)
            if (match(rule, option))
                VEC_PUSH(task, uses, (Use){option, match(rule, option), *rule});
        if (uses.count == before)
            VEC_PUSH(task, uses,
                     (Use){option, "", rule_for_unlisted(task, option, before ? each[-1] : "")});
    }
    return uses;
}

static unsigned stages_named(Task *task, const char *name) {
    if (!*name)
        return (1U << STAGE_COUNT) - 1;
    Buffer known = {0};
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (text_equal(name, stage_names[stage]))
            return 1U << stage;
        buffer_printf(task, &known, "%s%s", stage ? ", " : "", stage_names[stage]);
    }
    diag_fail(task, MSG_BAD_OPTION_VALUE, "--save-temps: expected one of %s, but got '%s'",
              buffer_text(task, &known), name);
}

static void apply(Task *task, Settings *settings, const Use *use) {
    const Rule *rule = &use->rule;
    void *field = (char *)settings + rule->field;
    switch (rule->action) {
    case DROP:
        break;
    case STORE_TEXT:
        *(const char **)field = use->value;
        break;
    case STORE_FLAG:
        *(bool *)field = rule->number;
        break;
    case SET_PRODUCT:
        settings->product = (Product)rule->number;
        break;
    case ADD_FEATURES:
        buffer_printf(task, &settings->features, "%s%s", settings->features.count ? "," : "",
                      use->value);
        break;
    case ADD_STAGE:
        settings->saved_stages |= stages_named(task, use->value);
        break;
    case PASS_TO_LLVM:
        VEC_PUSH(task, settings->for_llvm,
                 rule->spelling
                     ? text_printf(task, "%s%s", rule->spelling, use->option + strlen(rule->name))
                     : use->option);
        break;
    case PASS_TO_PLUGIN:
        VEC_PUSH(task, settings->for_plugin, use->option);
        break;
    }
}

static void check_level(Task *task, const char *option, const char *level) {
    if (level && (level[0] < '0' || level[0] > '3' || level[1]))
        diag_fail(task, MSG_BAD_OPTION_VALUE, "%s: expected a level from 0 to 3, but got '%s'",
                  option, level);
}

// Compilers repeat the level of --lto-O as --lto-CGO, and an option may have been taken back.
static bool asks_for_nothing(const Settings *settings, const Use *use) {
    return (text_equal(use->rule.name, "CGO") &&
            text_equal(settings->codegen_level, settings->level)) ||
           (text_equal(use->rule.name, "whole-program-visibility") && !settings->has_whole_program);
}

static _Noreturn void refuse(Task *task, const Use *use, unsigned offered) {
    unsigned able = use->rule.backends;
    if (!able)
        diag_fail(task, MSG_UNSUPPORTED_OPTION, "--%.*s is not supported with bitcode",
                  (int)strcspn(use->option, "="), use->option);
    const char *needed = able & PLUGIN ? "LLVMgold.so" : "libLLVM";
    if (able & offered)
        diag_fail(task, MSG_LTO_UNAVAILABLE,
                  "the LTO option %s needs %s, which cannot do what the options before it ask",
                  use->option, needed);
    diag_error(task, MSG_LTO_UNAVAILABLE, "the LTO option %s needs %s, but this LLVM has only %s",
               use->option, needed, worker.path);
    diag_note(task, "name the %s of the same or a later LLVM with --plugin", needed);
    task_unwind(task);
}

BackendKind settings_read(Task *task, TextVec options, unsigned offered) {
    Settings *settings = &worker.settings;
    *settings = (Settings){.processor = "", .level = "2"};
    UseVec uses = match_all(task, options);
    VEC_EACH (use, uses)
        apply(task, settings, use);
    check_level(task, "--lto-O", settings->level);
    check_level(task, "--lto-CGO", settings->codegen_level);

    unsigned able = offered;
    VEC_EACH (use, uses) {
        if (!use->rule.otherwise && !(able & use->rule.backends))
            refuse(task, use, offered);
        able &= use->rule.otherwise ? ANY : use->rule.backends;
    }
    VEC_EACH (use, uses) {
        if (!use->rule.otherwise || asks_for_nothing(settings, use))
            continue;
        if (able & use->rule.backends)
            able &= use->rule.backends;
        else
            diag_warn(task, MSG_LTO_LIMITED, "the LTO option %s needs %s; with %s, %s", use->option,
                      use->rule.backends == PLUGIN ? "LLVMgold.so" : "libLLVM",
                      use->rule.backends & offered ? "the other options" : worker.path,
                      use->rule.otherwise);
    }
    return (BackendKind)__builtin_ctz(able);
}

TextVec generator_options_for(Task *task, Settings *settings) {
    TextVec options = {0};
    VEC_PUSH(task, options, "-function-sections");
    VEC_PUSH(task, options, "-data-sections");
    VEC_PUSH(task, options, "-addrsig");
    if (settings->features.count)
        VEC_PUSH(task, options,
                 text_printf(task, "-mattr=%s", buffer_text(task, &settings->features)));
    VEC_EACH (option, settings->for_llvm)
        VEC_PUSH(task, options, *option);
    return options;
}
