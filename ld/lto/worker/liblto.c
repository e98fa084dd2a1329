// The last resort: a libLTO that has LLVM inside it, as LLVM's own releases and default builds do.
//
// It merges all the bitcode, thin too, into one module. It does not tell of COMDATs or sections,
// and can only be told which names to keep. What needs more than that is refused.
#include "lto/worker/worker.h"

// Parts of a symbol's attributes, from llvm-c/lto.h.
enum { PERMISSIONS_MASK = 0xe0, PERMISSIONS_CODE = 0xa0 };
enum { DEFINITION_SHIFT = 8, SCOPE_SHIFT = 11, FIELD_MASK = 7 };
enum { SCOPE_INTERNAL = 1, SCOPE_HIDDEN, SCOPE_DEFAULT, SCOPE_PROTECTED, SCOPE_CAN_BE_HIDDEN };
enum { SEVERITY_ERROR, SEVERITY_WARNING };
enum { MODEL_STATIC, MODEL_PIC };

static const BitcodeKind kinds[FIELD_MASK + 1] = {
    [1] = BITCODE_DEFINED,   [2] = BITCODE_COMMON,         [3] = BITCODE_WEAK,
    [4] = BITCODE_UNDEFINED, [5] = BITCODE_WEAK_UNDEFINED,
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

// Module.state
typedef struct {
    void *handle;
    IndexVec attributes; // By symbol.
} Parsed;

static void *generator;

#define BIND(name) lto.name = worker_function(task, "lto_" #name)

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
    worker_say(severity == SEVERITY_ERROR     ? AMDGPU_LD_ERROR
               : severity == SEVERITY_WARNING ? AMDGPU_LD_WARNING
                                              : AMDGPU_LD_TEXT,
               text);
    if (severity == SEVERITY_ERROR)
        worker_give_up();
}

static void start(Task *task) {
    Settings *settings = &worker.settings;
    bind_functions(task);
    TextVec options = generator_options_for(task, settings);
    VEC_PUSH(task, options, text_printf(task, "-O%s", settings->level));
    lto.set_debug_options(options.items, (int)options.count);
    generator = lto.codegen_create_in_local_context();
    lto.codegen_set_diagnostic_handler(generator, say, NULL);
    lto.codegen_set_cpu(generator, settings->processor);
    lto.codegen_set_pic_model(generator,
                              worker.output_kind == OUTPUT_EXECUTABLE ? MODEL_STATIC : MODEL_PIC);
}

static unsigned scope_of(uint32_t attributes) {
    return attributes >> SCOPE_SHIFT & FIELD_MASK;
}

static void read_module(Task *task, Module *module) {
    Parsed *parsed = module->state = NEW(task, Parsed);
    void *handle = parsed->handle = lto.module_create_in_codegen_context(
        module->bytes.data, module->bytes.size, module->name, generator);
    if (!handle)
        say(SEVERITY_ERROR, lto.get_error_message(), NULL);
    for (unsigned i = 0, count = lto.module_get_num_symbols(handle); i < count; i++) {
        unsigned attributes = lto.module_get_symbol_attribute(handle, i);
        unsigned scope = scope_of(attributes);
        if (scope == SCOPE_INTERNAL)
            continue;
        VEC_PUSH(task, parsed->attributes, attributes);
        VEC_PUSH(task, module->symbols,
                 (BitcodeSymbol){arena_copy(task, str_of(lto.module_get_symbol_name(handle, i))),
                                 .kind = kinds[attributes >> DEFINITION_SHIFT & FIELD_MASK],
                                 .visibility = scope == SCOPE_HIDDEN      ? STV_HIDDEN
                                               : scope == SCOPE_PROTECTED ? STV_PROTECTED
                                                                          : STV_DEFAULT});
    }
}

// An inline function need not be exported if every file has a copy of its own. These are the
// other names.
static StrMap names_that_need_export(Task *task) {
    StrMap names = {0};
    VEC_EACH (module, worker.loaded) {
        const Parsed *parsed = (*module)->state;
        for (size_t i = 0; i < (*module)->symbols.count; i++)
            if (scope_of(parsed->attributes.items[i]) != SCOPE_CAN_BE_HIDDEN)
                set_add(task, &names, (*module)->symbols.items[i].name);
    }
    return names;
}

// A weak definition that has lost to an object is kept too: it then loses again, instead of being
// inlined. Any variable may be in a section that the program walks.
static void preserve_symbols(Task *task, const Module *module, const StrMap *need_export) {
    const Parsed *parsed = module->state;
    for (size_t i = 0; i < module->symbols.count; i++) {
        const BitcodeSymbol *symbol = &module->symbols.items[i];
        Resolution resolution = module->resolutions[i];
        if (symbol->kind == BITCODE_DEFINED &&
            (resolution.is_redirected || !resolution_prevails(resolution))) {
            diag_error(task, MSG_LTO_UNAVAILABLE,
                       "replacing or wrapping %s, which %s defines, needs LLVMgold.so or libLLVM, "
                       "but this LLVM has only %s",
                       symbol->name, module->name, worker.path);
            diag_note(task, "name one of the same or a later LLVM with --plugin");
            task_unwind(task);
        }
        bool may_be_walked = worker.walked_sections.count && resolution_prevails(resolution) &&
                             (parsed->attributes.items[i] & PERMISSIONS_MASK) != PERMISSIONS_CODE;
        if (resolution.kind == PREVAILS_KEPT || resolution.kind == RESOLVED_IN_OBJECT ||
            (resolution.is_exported && set_has(need_export, symbol->name)) || may_be_walked)
            lto.codegen_add_must_preserve_symbol(generator, symbol->name);
    }
}

static void compile(Task *task) {
    StrMap need_export = names_that_need_export(task);
    VEC_EACH (module, worker.loaded) {
        preserve_symbols(task, *module, &need_export);
        worker_set_subject(*module);
        if (lto.codegen_add_module(generator, ((Parsed *)(*module)->state)->handle))
            say(SEVERITY_ERROR, lto.get_error_message(), NULL);
    }
    worker_set_subject(NULL);
    Str object = {0};
    object.data = lto.codegen_compile(generator, &object.size);
    if (!object.data)
        say(SEVERITY_ERROR, lto.get_error_message(), NULL);
    worker_add_product(task, object);
}

const Backend liblto_backend = {"lto_codegen_create", "libLTO", start, read_module, compile};
