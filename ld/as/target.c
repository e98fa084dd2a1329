// Works out the triple, the processor and its features, from options and directives.
#include "as/directives.h"
#include "as/expr.h"
#include "as/gpu.h"
#include "as/symbols.h"

enum { OLDEST_WRITTEN_VERSION = 4, FIRST_GENERIC_VERSION = 6 };

// Removes and returns the text before the next `separator`.
static Str take_until(Str *text, char separator) {
    const char *end = memchr(text->data, separator, text->size);
    Str part = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = str_skip(*text, part.size + (end != NULL));
    return part;
}

// Removes arch-vendor-os-environment from the front.
static bool take_triple(Str *text, uint8_t *os_abi) {
    Str arch = take_until(text, '-');
    take_until(text, '-');
    Str os = take_until(text, '-');
    take_until(text, '-');
    return str_equal(arch, STR("amdgcn")) &&
           target_os_by_name(os.size ? os : STR("unknown"), os_abi);
}

static void set_mode(Assembler *as, TargetMode mode, bool on) {
    if (as->target_id.modes[mode] != SETTING_UNSUPPORTED) {
        as->target_id.modes[mode] = on ? SETTING_ON : SETTING_OFF;
    } else if (!as->options->no_warnings) {
        as->errors += as->options->fatal_warnings;
        (as->options->fatal_warnings ? diag_error : diag_warn)(
            as->task, MSG_UNSUPPORTED_MODE, "-mattr: %s has no %s mode",
            as->processor ? as->processor->name : "a file without -mcpu", target_mode_name(mode));
    }
}

// Turning the chosen size off brings back the default.
static void set_wave_size(Assembler *as, bool wave32, bool on) {
    if (on && as->processor && !processor_has(as->processor, wave32 ? TRAIT_WAVE32 : TRAIT_WAVE64))
        diag_fail(as->task, MSG_BAD_OPTION, "-mattr: %s has no wave size %d", as->processor->name,
                  wave32 ? 32 : 64);
    if (on)
        as->wave32 = wave32;
    else if (as->wave32 == wave32)
        as->wave32 = as->processor && processor_has(as->processor, TRAIT_WAVE32);
}

static void apply_feature(Assembler *as, Str feature) {
    bool on = feature.data[0] != '-';
    Str name = str_skip(feature, !on || feature.data[0] == '+');
    if (str_equal(name, STR("xnack")))
        set_mode(as, MODE_XNACK, on);
    else if (str_equal(name, STR("sramecc")))
        set_mode(as, MODE_SRAMECC, on);
    else if (str_equal(name, STR("real-true16")))
        as->true16 = on;
    else if (str_equal(name, STR("cumode")))
        as->cu_mode = on;
    else if (str_equal(name, STR("tgsplit")))
        as->tg_split = on;
    else if (str_equal(name, STR("wavefrontsize32")) || str_equal(name, STR("wavefrontsize64")))
        set_wave_size(as, str_ends_with(name, STR("32")), on);
    else
        diag_fail(as->task, MSG_BAD_OPTION, "-mattr: feature '%.*s' is not supported",
                  STR_ARG(name));
}

static const char *version_fault(const Assembler *as, int64_t version) {
    if (version < OLDEST_WRITTEN_VERSION || version > NEWEST_CODE_OBJECT)
        return "the code object version must be 4, 5 or 6";
    if (as->processor && processor_is_generic(as->processor) && version < FIRST_GENERIC_VERSION)
        return "a generic processor needs code object version 6";
    return NULL;
}

void choose_target(Assembler *as) {
    const AsOptions *options = as->options;
    Str triple = str_of(options->triple ? options->triple : "amdgcn-amd-amdhsa");
    if (!take_triple(&triple, &as->os_abi) || triple.size)
        diag_fail(as->task, MSG_BAD_OPTION,
                  "unknown triple '%s'; use amdgcn-amd-amdhsa, amdgcn-amd-amdpal, "
                  "amdgcn-mesa-mesa3d or amdgcn--",
                  options->triple);
    if (options->processor) {
        if (!(as->processor = processor_by_name(str_of(options->processor))))
            diag_fail(as->task, MSG_BAD_OPTION, "unknown processor '%s'%s", options->processor,
                      strchr(options->processor, ':')
                          ? "; give modes with -mattr, as in -mattr=+xnack"
                          : "");
        as->target_id = target_id_of_processor(as->processor);
        as->wave32 = processor_has(as->processor, TRAIT_WAVE32);
        as->true16 = processor_generation(as->processor) < GFX12; // llvm-mc's default.
    }
    VEC_EACH (list, options->features) {
        for (Str rest = str_of(*list), feature; rest.size;)
            if ((feature = take_until(&rest, ',')).size)
                apply_feature(as, feature);
    }
    as->code_object_version =
        options->code_object_version ? options->code_object_version : NEWEST_CODE_OBJECT;
    const char *fault = version_fault(as, as->code_object_version);
    if (fault)
        diag_fail(as->task, MSG_BAD_OPTION, "--amdhsa-code-object-version: %s", fault);

    unsigned generation = as->processor ? processor_generation(as->processor) : 0;
    as->true16 &= generation >= GFX11;
    define_builtin(as, ".amdgcn.gfx_generation_number", generation / 10);
    if (as->processor && !processor_is_generic(as->processor)) {
        define_builtin(as, ".amdgcn.gfx_generation_minor",
                       processor_number(as->processor) >> 4 & 0xf);
        define_builtin(as, ".amdgcn.gfx_generation_stepping",
                       processor_number(as->processor) & 0xf);
    }
    define_builtin(as, ".amdgcn.next_free_vgpr", 0);
    define_builtin(as, ".amdgcn.next_free_sgpr", 0);
}

const Processor *need_processor(Assembler *as, const char *what) {
    if (!as->processor)
        as_stop(as, as->statement, "%s needs a processor; give one with -mcpu", what);
    return as->processor;
}

void directive_target(Assembler *as, int unused) {
    (void)unused;
    need_processor(as, ".amdgcn_target");
    Place place = as->token.place;
    Str text = lex_string(as), rest = text;
    uint8_t os_abi;
    TargetId id;
    const char *ours = target_id_text(as->task, as->target_id);
    if (!take_triple(&rest, &os_abi) || os_abi != as->os_abi ||
        target_id_parse(as->task, rest, &id) || !text_equal(target_id_text(as->task, id), ours))
        as_fail(as, place, "target '%.*s' differs from %s on %s, which the options give",
                STR_ARG(text), ours, target_os_name(as->os_abi));
}

void directive_code_object_version(Assembler *as, int unused) {
    (void)unused;
    Place place = as->token.place;
    int64_t version = parse_constant(as);
    const char *fault = version_fault(as, version);
    if (fault)
        as_fail(as, place, "%s", fault);
    as->code_object_version = (unsigned)version;
}
