// libLTO, for an LLVM that has no plugin. It merges all the bitcode, thin too, into one module, and
// can only be told which names to keep. What needs more than that is refused.
#include "lto/host.h"

// Parts of a symbol's attributes.
enum { DEFINITION_SHIFT = 8, SCOPE_SHIFT = 11, FIELD_MASK = 7 };
enum { SCOPE_INTERNAL = 1, SCOPE_HIDDEN, SCOPE_DEFAULT, SCOPE_PROTECTED, SCOPE_CAN_BE_HIDDEN };
enum { SEVERITY_ERROR, SEVERITY_WARNING };
enum { MODEL_STATIC, MODEL_PIC };

static const BitcodeKind kinds[FIELD_MASK + 1] = {
    [1] = BITCODE_DEFINED,   [2] = BITCODE_COMMON,         [3] = BITCODE_WEAK,
    [4] = BITCODE_UNDEFINED, [5] = BITCODE_WEAK_UNDEFINED,
};

// They change how fast code is generated, not what it does.
static const char *const idle_options[] = {
    "jobs=", "lto-partitions=", "cache-dir=", "cache-policy=", "disable-verify",
};

static struct {
    const char *(*get_error_message)(void);
    void (*set_debug_options)(const char *const *options, int count);
    void *(*module_create_in_codegen_context)(const void *bytes, size_t size, const char *name,
                                              void *generator);
    unsigned (*module_get_num_symbols)(void *module);
    const char *(*module_get_symbol_name)(void *module, unsigned index);
    unsigned (*module_get_symbol_attribute)(void *module, unsigned index);
    void *(*codegen_create_in_local_context)(void);
    void (*codegen_set_diagnostic_handler)(void *generator,
                                           void (*handler)(int, const char *, void *), void *user);
    void (*codegen_set_cpu)(void *generator, const char *cpu);
    bool (*codegen_set_pic_model)(void *generator, int model);
    bool (*codegen_add_module)(void *generator, void *module);
    void (*codegen_add_must_preserve_symbol)(void *generator, const char *name);
    const void *(*codegen_compile)(void *generator, size_t *size);
} lto;

typedef struct {
    void *handle;
    TextVec insists_on; // All its names but those of which every user has its own copy.
} Module;

static struct {
    void *generator;
    Module *modules; // By file.
    StrMap insisted; // By any file that is loaded. No other name need be exported.
} state;

#define BIND(name) lto.name = lto_host_function(task, "lto_" #name)

static void bind_functions(Task *task) {
    BIND(get_error_message);
    BIND(set_debug_options);
    BIND(module_create_in_codegen_context);
    BIND(module_get_num_symbols);
    BIND(module_get_symbol_name);
    BIND(module_get_symbol_attribute);
    BIND(codegen_create_in_local_context);
    BIND(codegen_set_diagnostic_handler);
    BIND(codegen_set_cpu);
    BIND(codegen_set_pic_model);
    BIND(codegen_add_module);
    BIND(codegen_add_must_preserve_symbol);
    BIND(codegen_compile);
}

static void say(int severity, const char *text, void *user) {
    (void)user;
    lto_host_say(severity == SEVERITY_ERROR     ? AMDGPU_LD_ERROR
                 : severity == SEVERITY_WARNING ? AMDGPU_LD_WARNING
                                                : AMDGPU_LD_TEXT,
                 text);
    if (severity == SEVERITY_ERROR)
        lto_host_give_up();
}

static _Noreturn void refuse(Task *task, const LtoSession *session, const char *what) {
    diag_error(task, MSG_LTO_UNAVAILABLE, "%s needs LLVMgold.so, but this LLVM has only %s", what,
               session->path);
    diag_note(task, "name a plugin of the same or a later LLVM with --plugin");
    task_unwind(task);
}

static bool is_idle(const char *option) {
    for (size_t i = 0; i < COUNT(idle_options); i++)
        if (text_after(option, idle_options[i]))
            return true;
    return text_equal(option, "thinlto");
}

static void start_generator(Task *task, const LtoSession *session) {
    const char *cpu = "", *level = "O2";
    TextVec options = {0};
    VEC_EACH (each, session->options) {
        const char *option = *each;
        if (text_after(option, "mcpu="))
            cpu = text_after(option, "mcpu=");
        else if (option[0] == 'O' && strlen(option) == 2)
            level = option;
        else if (option[0] == '-')
            VEC_PUSH(task, options, option);
        else if (!is_idle(option))
            refuse(task, session, text_printf(task, "the LTO option %s", option));
    }
    VEC_PUSH(task, options, text_printf(task, "-%s", level));
    lto.set_debug_options(options.items, (int)options.count);
    state.generator = lto.codegen_create_in_local_context();
    lto.codegen_set_diagnostic_handler(state.generator, say, NULL);
    lto.codegen_set_cpu(state.generator, cpu);
    const Config *config = session->link->config;
    lto.codegen_set_pic_model(
        state.generator, config_is_pic(config) || config->relocatable ? MODEL_PIC : MODEL_STATIC);
}

static void list_symbols(Task *task, Module *module, Bitcode *bitcode) {
    void *handle = module->handle;
    for (unsigned i = 0, count = lto.module_get_num_symbols(handle); i < count; i++) {
        unsigned attributes = lto.module_get_symbol_attribute(handle, i);
        unsigned scope = attributes >> SCOPE_SHIFT & FIELD_MASK;
        const char *name = arena_copy(task, str_of(lto.module_get_symbol_name(handle, i)));
        if (scope == SCOPE_INTERNAL)
            continue;
        if (scope != SCOPE_CAN_BE_HIDDEN)
            VEC_PUSH(task, module->insists_on, name);
        VEC_PUSH(task, bitcode->symbols,
                 (BitcodeSymbol){name, .kind = kinds[attributes >> DEFINITION_SHIFT & FIELD_MASK],
                                 .visibility = scope == SCOPE_HIDDEN      ? STV_HIDDEN
                                               : scope == SCOPE_PROTECTED ? STV_PROTECTED
                                                                          : STV_DEFAULT});
    }
}

static void read_with_library(Task *task, const LtoSession *session) {
    bind_functions(task);
    start_generator(task, session);
    state.modules = NEW_ARRAY(task, Module, session->files.count);
    for (size_t i = 0; i < session->files.count; i++) {
        const InputFile *file = session->files.items[i];
        lto_host_set_subject(file);
        state.modules[i].handle = lto.module_create_in_codegen_context(
            file->bytes.data, file->bytes.size, file_label(task, file), state.generator);
        if (!state.modules[i].handle)
            say(SEVERITY_ERROR, lto.get_error_message(), NULL);
        list_symbols(task, &state.modules[i], file->bitcode);
    }
    lto_host_set_subject(NULL);
}

// A weak definition that has lost is kept too: it then loses again, instead of being inlined.
static void preserve_symbols(Task *task, const LtoSession *session, const InputFile *file) {
    const Bitcode *bitcode = file->bitcode;
    for (uint32_t i = 0; i < bitcode->symbols.count; i++) {
        const BitcodeSymbol *symbol = &bitcode->symbols.items[i];
        bool is_replaced = symbol->resolution == RESOLVED_IN_OBJECT ||
                           symbol->resolution == RESOLVED_IN_BITCODE ||
                           symbol_has(file->globals[i], SYMBOL_WRAPPED);
        if (symbol->kind == BITCODE_DEFINED && is_replaced && !text_after(symbol->name, "__wrap_"))
            refuse(task, session,
                   text_printf(task, "replacing or wrapping %s, which %s defines,", symbol->name,
                               file_label(task, file)));
        if (symbol->resolution == PREVAILS_KEPT || symbol->resolution == RESOLVED_IN_OBJECT ||
            (symbol->resolution == PREVAILS_EXPORTED &&
             strmap_get(&state.insisted, str_of(symbol->name))))
            lto.codegen_add_must_preserve_symbol(state.generator, symbol->name);
    }
}

static ObjectImages compile_with_library(Task *task, const LtoSession *session) {
    for (size_t i = 0; i < session->files.count; i++)
        if (session->files.items[i]->is_loaded)
            VEC_EACH (name, state.modules[i].insists_on)
                *strmap_slot(task, &state.insisted, str_of(*name)) = name;
    for (size_t i = 0; i < session->files.count; i++) {
        const InputFile *file = session->files.items[i];
        if (!file->is_loaded)
            continue;
        preserve_symbols(task, session, file);
        lto_host_set_subject(file);
        if (lto.codegen_add_module(state.generator, state.modules[i].handle))
            say(SEVERITY_ERROR, lto.get_error_message(), NULL);
    }
    lto_host_set_subject(NULL);
    Str image = {0};
    image.data = lto.codegen_compile(state.generator, &image.size);
    if (!image.data)
        say(SEVERITY_ERROR, lto.get_error_message(), NULL);
    ObjectImages images = {0};
    VEC_PUSH(task, images, image);
    return images;
}

const LtoBackend lto_library_backend = {"lto_codegen_create", read_with_library,
                                        compile_with_library};
