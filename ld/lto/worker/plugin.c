// The best back end: LLVMgold.so, through the GNU plugin interface. It runs the same code as ld.lld
// does, with ThinLTO, partitions and the cache.
//
// The plugin gets a list of tagged values and callbacks. It claims each file and lists its symbols,
// and later asks for their resolutions and hands back objects. The numbers and structs here are
// those of plugin-api.h in GNU binutils.
#include "lto/worker/worker.h"

#include "base/file.h"
#include "base/hash.h"
#include "lto/worker/llvm.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum { STATUS_OK, STATUS_NOT_LOADED } Status;
enum { LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_FATAL };

typedef enum {
    TAG_END = 0,
    TAG_OUTPUT_KIND = 3,
    TAG_OPTION = 4,
    TAG_ON_CLAIM = 5,
    TAG_ON_ALL_READ = 6,
    TAG_ON_CLEANUP = 7,
    TAG_ADD_SYMBOLS = 8,
    TAG_ADD_OBJECT = 10,
    TAG_MESSAGE = 11,
    TAG_GET_FILE = 12,
    TAG_RELEASE_FILE = 13,
    TAG_OUTPUT_NAME = 15,
    TAG_GET_VIEW = 18,
    TAG_GET_RESOLUTIONS = 28,
    TAG_GET_WRAPS = 32,
} Tag;

enum {
    UNDEFINED = 1,
    PREVAILING,
    PREVAILING_IR_ONLY,
    PREEMPTED_BY_OBJECT,
    PREEMPTED_BY_IR,
    FOUND_IN_IR,
    FOUND_IN_OBJECT,
    FOUND_IN_SHARED,
    PREVAILING_EXPORTED,
};

typedef struct {
    Tag tag;
    union {
        const void *pointer;
        int number;
    };
} TaggedValue;

typedef struct {
    const char *name;
    int fd;
    off_t offset, size;
    void *handle; // The Module.
} PluginFile;

typedef struct {
    const char *name, *version;
    uint8_t kind, reserved[3];
    int visibility;
    uint64_t size;
    const char *comdat;
    int resolution;
} PluginSymbol;

static const BitcodeKind kinds[] = {BITCODE_DEFINED, BITCODE_WEAK, BITCODE_UNDEFINED,
                                    BITCODE_WEAK_UNDEFINED, BITCODE_COMMON};
static const uint8_t visibilities[] = {STV_DEFAULT, STV_PROTECTED, STV_INTERNAL, STV_HIDDEN};

// For a definition, and for a reference.
static const int plugin_resolutions[][2] = {
    [RESOLVED_NOWHERE] = {UNDEFINED, UNDEFINED},
    [RESOLVED_IN_BITCODE] = {PREEMPTED_BY_IR, FOUND_IN_IR},
    [RESOLVED_IN_OBJECT] = {PREEMPTED_BY_OBJECT, FOUND_IN_OBJECT},
    [RESOLVED_IN_SHARED] = {FOUND_IN_SHARED, FOUND_IN_SHARED},
    [PREVAILS_IN_BITCODE] = {PREVAILING_IR_ONLY, PREVAILING_IR_ONLY},
    [PREVAILS_KEPT] = {PREVAILING, PREVAILING},
};

// The plugin calls all but `say` on the main thread. If one of them fails, the process ends, so it
// may unwind through the plugin.
static struct {
    Task *task;
    const char *folder;
    const char *output; // What the plugin takes for the output's path.
    Status (*claim)(const PluginFile *file, int *is_claimed);
    Status (*all_read)(void);
    Status (*clean_up)(void);
    TextVec redirected;
} plugin;

static Status on_claim(Status (*hook)(const PluginFile *, int *)) {
    plugin.claim = hook;
    return STATUS_OK;
}

static Status on_all_read(Status (*hook)(void)) {
    plugin.all_read = hook;
    return STATUS_OK;
}

static Status on_cleanup(Status (*hook)(void)) {
    plugin.clean_up = hook;
    return STATUS_OK;
}

static PRINTF_LIKE(2) Status say(int level, const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    const char *whole = text ? text : format, *own = text_after(whole, "LLVM gold plugin: ");
    worker_say(level == LEVEL_INFO      ? AMDGPU_LD_TEXT
               : level == LEVEL_WARNING ? AMDGPU_LD_WARNING
                                        : AMDGPU_LD_ERROR,
               own ? own : whole);
    free(text);
    if (level == LEVEL_FATAL)
        worker_give_up();
    return STATUS_OK;
}

// The names are copied, because the plugin frees them early.
static Status add_symbols(Module *module, int count, const PluginSymbol *symbols) {
    Task *task = plugin.task;
    for (const PluginSymbol *at = symbols; at < symbols + count; at++) {
        if (at->kind >= COUNT(kinds) || (size_t)at->visibility >= COUNT(visibilities))
            diag_fail(task, MSG_LTO_FAILED, "%s: the plugin gave symbol %s an unknown kind",
                      module->name, at->name);
        VEC_PUSH(task, module->symbols,
                 (BitcodeSymbol){arena_copy(task, str_of(at->name)),
                                 at->comdat ? arena_copy(task, str_of(at->comdat)) : NULL,
                                 kinds[at->kind], visibilities[at->visibility]});
    }
    return STATUS_OK;
}

// The interface cannot say that a definition is both kept and exported. That matters only for a
// vtable under whole-program visibility: if it is exported, others may derive from its class.
static bool is_kept_and_exported_vtable(const Module *module, size_t index) {
    Resolution resolution = module->resolutions[index];
    return worker.settings.has_whole_program && resolution.kind == PREVAILS_KEPT &&
           resolution.is_exported && text_after(module->symbols.items[index].name, "_ZT");
}

static Status get_resolutions(const Module *module, int count, PluginSymbol *symbols) {
    if (!module->resolutions)
        return STATUS_NOT_LOADED;
    for (size_t i = 0; i < min_u64((size_t)count, module->symbols.count); i++) {
        Resolution resolution = module->resolutions[i];
        bool says_exported = (resolution.kind == PREVAILS_IN_BITCODE && resolution.is_exported) ||
                             is_kept_and_exported_vtable(module, i);
        symbols[i].resolution =
            says_exported
                ? PREVAILING_EXPORTED
                : plugin_resolutions[resolution.kind][is_reference(&module->symbols.items[i])];
    }
    return STATUS_OK;
}

static Status get_file(Module *module, PluginFile *file) {
    *file = (PluginFile){module->name, -1, 0, (off_t)module->bytes.size, module};
    return STATUS_OK;
}

static Status release_file(const Module *module) {
    (void)module;
    return STATUS_OK;
}

static Status get_view(const Module *module, const void **bytes) {
    *bytes = module->bytes.data;
    return STATUS_OK;
}

// The plugin does not inline the functions that this names.
static Status get_wraps(uint64_t *count, const char ***names) {
    *count = plugin.redirected.count;
    *names = plugin.redirected.items;
    return STATUS_OK;
}

// The file goes at once: if the user wants it kept, it gets the name that the link knows it by.
static Status add_object(const char *path) {
    worker_add_product(plugin.task, file_read(plugin.task, path));
    if (worker.settings.saved_stages && text_after(path, plugin.output))
        remove(path);
    return STATUS_OK;
}

static const TaggedValue callbacks[] = {
    {TAG_MESSAGE, {say}}, // First, since the plugin may complain of any other.
    {TAG_ON_CLAIM, {on_claim}},
    {TAG_ON_ALL_READ, {on_all_read}},
    {TAG_ON_CLEANUP, {on_cleanup}},
    {TAG_ADD_SYMBOLS, {add_symbols}},
    {TAG_GET_RESOLUTIONS, {get_resolutions}},
    {TAG_GET_FILE, {get_file}},
    {TAG_RELEASE_FILE, {release_file}},
    {TAG_GET_VIEW, {get_view}},
    {TAG_GET_WRAPS, {get_wraps}},
    {TAG_ADD_OBJECT, {add_object}},
};

// The plugin leaves LLVM's own options out of the cache's keys, though they change the code. So
// each set of them gets a folder of its own inside the cache.
static const char *cache_for_options(Task *task, const Settings *settings) {
    Buffer options = {0};
    VEC_EACH (option, settings->for_llvm)
        buffer_add(task, &options, *option, strlen(*option) + 1);
    if (!options.count || !*settings->cache_folder)
        return settings->cache_folder;
    return text_printf(task, "%s/options-%016llx", settings->cache_folder,
                       (unsigned long long)hash_of(buffer_str(&options)));
}

static TextVec plugin_options(Task *task, Settings *settings) {
    static const char *const products[] = {[PRODUCT_ASSEMBLY] = "emit-asm",
                                           [PRODUCT_BITCODE] = "emit-llvm"};
    const struct {
        const char *name, *value; // The option is left out if the value is null.
    } own[] = {
        {"mcpu=", settings->processor},
        {"O", settings->level},
        {"lto-partitions=", settings->partitions},
        {"cache-dir=", settings->cache_folder ? cache_for_options(task, settings) : NULL},
        {"obj-path=", settings->makes_no_objects ? settings->object_path : NULL},
        {"", settings->saved_stages && !settings->product ? "save-temps" : NULL},
        {"", products[settings->product]},
        {"", settings->skips_verifying ? "disable-verify" : NULL},
        {"", settings->traces_passes ? "debug-pass-manager" : NULL},
        {"", settings->has_whole_program ? "whole-program-visibility" : NULL},
    };
    TextVec options = generator_options_for(task, settings);
    for (size_t i = 0; i < COUNT(own); i++)
        if (own[i].value)
            VEC_PUSH(task, options, text_printf(task, "%s%s", own[i].name, own[i].value));
    VEC_EACH (option, settings->for_plugin)
        VEC_PUSH(task, options, *option);
    return options;
}

static void start(Task *task) {
    Settings *settings = &worker.settings;
    plugin.task = task;
    plugin.folder = scratch_folder_make(task);
    // Intermediate files are named after the output. Anything else that the plugin would write
    // there goes to the folder first, so that a failure leaves the old output as it was.
    plugin.output = settings->saved_stages && !settings->product
                        ? worker.output
                        : text_printf(task, "%s/output", plugin.folder);
    VEC(TaggedValue) values = {0};
    for (size_t i = 0; i < COUNT(callbacks); i++)
        VEC_PUSH(task, values, callbacks[i]);
    VEC_PUSH(task, values, (TaggedValue){TAG_OUTPUT_KIND, .number = (int)worker.output_kind});
    VEC_PUSH(task, values, (TaggedValue){TAG_OUTPUT_NAME, {plugin.output}});
    TextVec options = plugin_options(task, settings);
    VEC_EACH (option, options)
        VEC_PUSH(task, values, (TaggedValue){TAG_OPTION, {*option}});
    VEC_PUSH(task, values, (TaggedValue){TAG_END});

    Status (*onload)(TaggedValue *) = worker_function(task, "onload");
    if (onload(values.items) != STATUS_OK || !plugin.claim || !plugin.all_read)
        diag_fail(task, MSG_LTO_FAILED, "the plugin %s did not start", worker.path);
}

static void claim_module(Task *task, Module *module) {
    (void)task;
    PluginFile file;
    int is_claimed = 0;
    get_file(module, &file);
    if (plugin.claim(&file, &is_claimed) != STATUS_OK || !is_claimed)
        worker_say(AMDGPU_LD_ERROR, "the plugin does not take it for bitcode");
}

// The plugin drops an exported definition if every file that it has claimed says that it can do
// without. A file that only refers to the names, and is never loaded, keeps it from doing so.
static void claim_references(Task *task, TextVec names) {
    llvm_bind(task);
    LlvmContext *context = llvm.ContextCreate();
    Module *first = worker.loaded.items[0];
    LlvmModule *references = llvm_empty_module_like(context, llvm_parse(context, first, true));
    VEC_EACH (name, names)
        llvm.AddGlobalInAddressSpace(references, llvm.Int8TypeInContext(context), *name, 1);
    Module *module = NEW(task, Module);
    module->name = text_printf(task, "%s/references", plugin.folder);
    module->bytes = llvm_bytes(llvm.WriteBitcodeToMemoryBuffer(references));
    claim_module(task, module);
}

static size_t most_tasks(void) {
    const char *partitions = worker.settings.partitions;
    return (partitions ? strtoul(partitions, NULL, 10) : 1) + worker.loaded.count;
}

// The plugin saves every stage or none.
static void remove_unwanted_stages(Task *task) {
    static const struct {
        Stage stage;
        const char *suffix;
    } lists[] = {{STAGE_RESOLUTION, "resolution.txt"},
                 {STAGE_COMBINED_INDEX, "index.bc"},
                 {STAGE_COMBINED_INDEX, "index.dot"}};
    unsigned wanted = worker.settings.saved_stages;
    for (size_t i = 0; i < COUNT(lists); i++)
        if (!(wanted & 1U << lists[i].stage))
            remove(text_printf(task, "%s.%s", plugin.output, lists[i].suffix));
    for (Stage stage = 0; stage <= STAGE_PRECODEGEN; stage++) {
        if (wanted & 1U << stage)
            continue;
        for (size_t i = 0; i < most_tasks(); i++)
            remove(
                text_printf(task, "%s.%zu.%u.%s.bc", plugin.output, i, stage, stage_names[stage]));
        VEC_EACH (module, worker.loaded)
            remove(text_printf(task, "%s.%u.%s.bc", (*module)->name, stage, stage_names[stage]));
    }
}

// Assembly and bitcode are left in OUTPUT, OUTPUT1 and so on, with a number for each task.
static void collect_files(Task *task) {
    if (worker.settings.saved_stages && !worker.settings.product)
        remove_unwanted_stages(task);
    for (size_t i = 0; worker.settings.product && i < most_tasks(); i++) {
        const char *path = i ? text_printf(task, "%s%zu", plugin.output, i) : plugin.output;
        if (file_exists(path))
            add_object(path);
    }
}

// When it is to make no objects, the plugin calls exit once it has done.
static void finish_on_exit(int status, void *arg) {
    (void)arg;
    if (status != 0)
        return;
    collect_files(plugin.task);
    worker_finish(plugin.task);
}

static void compile(Task *task) {
    TextVec vtables = {0};
    VEC_EACH (each, worker.loaded) {
        const Module *module = *each;
        for (size_t i = 0; i < module->symbols.count; i++) {
            const BitcodeSymbol *symbol = &module->symbols.items[i];
            if (module->resolutions[i].is_redirected)
                VEC_PUSH(task, plugin.redirected, symbol->name);
            if (symbol->kind == BITCODE_WEAK && is_kept_and_exported_vtable(module, i))
                VEC_PUSH(task, vtables, symbol->name);
        }
    }
    if (vtables.count)
        claim_references(task, vtables);
    on_exit(finish_on_exit, NULL);
    if (plugin.all_read() != STATUS_OK || (plugin.clean_up && plugin.clean_up() != STATUS_OK))
        diag_fail(task, MSG_LTO_FAILED, "the plugin %s failed", worker.path);
    collect_files(task);
}

const Backend plugin_backend = {"onload", "its linker plugin", start, claim_module, compile};
