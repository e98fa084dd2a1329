// The linker's side of the GNU plugin interface, as much of it as LLVMgold.so uses. The plugin gets
// a list of tagged values and callbacks, claims each file and lists its symbols, and later asks for
// their resolutions and hands back objects.
#include "lto/host.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum { STATUS_OK, STATUS_NOT_LOADED } Status;
enum { LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_FATAL };
enum { OUTPUT_RELOCATABLE, OUTPUT_EXECUTABLE, OUTPUT_SHARED, OUTPUT_PIE };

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

typedef struct {
    Tag tag;
    union {
        const void *pointer;
        int number;
    };
} Offer;

typedef struct {
    const char *name;
    int fd;
    off_t offset, size;
    void *handle;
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

// The interface's number for each resolution: of a definition, and of a reference.
static const int resolutions[][2] = {
    [RESOLVED_NOWHERE] = {1, 1},   [RESOLVED_IN_BITCODE] = {5, 6}, [RESOLVED_IN_OBJECT] = {4, 7},
    [RESOLVED_IN_SHARED] = {8, 8}, [PREVAILS_IN_BITCODE] = {3, 3}, [PREVAILS_EXPORTED] = {9, 9},
    [PREVAILS_KEPT] = {2, 2},
};

// What a handle points to.
typedef struct {
    PluginFile description;
    InputFile *file;
} Claim;

static struct {
    const TextVec *wraps;
    Status (*claim)(const PluginFile *file, int *is_claimed);
    Status (*all_read)(void);
    Status (*clean_up)(void);
    ObjectImages images;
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
    int size = vasprintf(&text, format, args);
    va_end(args);
    const char *own = size < 0 ? NULL : text_after(text, "LLVM gold plugin: ");
    lto_host_say(level == LEVEL_INFO      ? AMDGPU_LD_TEXT
                 : level == LEVEL_WARNING ? AMDGPU_LD_WARNING
                                          : AMDGPU_LD_ERROR,
                 own        ? own
                 : size < 0 ? format
                            : text);
    if (size >= 0)
        free(text);
    if (level == LEVEL_FATAL)
        lto_host_give_up();
    return STATUS_OK;
}

typedef struct {
    const InputFile *file;
    int count;
    const PluginSymbol *symbols;
} Listing;

// The plugin frees its names before the link is done with them.
static void copy_symbols(Task *task, void *arg) {
    const Listing *listing = arg;
    Bitcode *bitcode = listing->file->bitcode;
    for (const PluginSymbol *at = listing->symbols; at < listing->symbols + listing->count; at++) {
        if (at->kind >= COUNT(kinds) || (size_t)at->visibility >= COUNT(visibilities))
            diag_fail(task, MSG_LTO_FAILED, "%s: the plugin gave symbol %s an unknown kind",
                      file_label(task, listing->file), at->name);
        VEC_PUSH(task, bitcode->symbols,
                 (BitcodeSymbol){arena_copy(task, str_of(at->name)),
                                 at->comdat ? arena_copy(task, str_of(at->comdat)) : NULL,
                                 kinds[at->kind], visibilities[at->visibility]});
    }
}

static Status add_symbols(const Claim *claim, int count, const PluginSymbol *symbols) {
    lto_host_call_back(copy_symbols, &(Listing){claim->file, count, symbols});
    return STATUS_OK;
}

static Status get_resolutions(const Claim *claim, int count, PluginSymbol *symbols) {
    const Bitcode *bitcode = claim->file->bitcode;
    if (!claim->file->is_loaded)
        return STATUS_NOT_LOADED;
    for (size_t i = 0; i < min_u64((size_t)count, bitcode->symbols.count); i++) {
        const BitcodeSymbol *own = &bitcode->symbols.items[i];
        bool is_reference = own->kind == BITCODE_UNDEFINED || own->kind == BITCODE_WEAK_UNDEFINED;
        symbols[i].resolution = resolutions[own->resolution][is_reference];
    }
    return STATUS_OK;
}

static Status get_file(const Claim *claim, PluginFile *description) {
    *description = claim->description;
    return STATUS_OK;
}

static Status release_file(const Claim *claim) {
    (void)claim;
    return STATUS_OK;
}

static Status get_view(const Claim *claim, const void **bytes) {
    *bytes = claim->file->bytes.data;
    return STATUS_OK;
}

static Status get_wraps(uint64_t *count, const char ***names) {
    *count = plugin.wraps->count;
    *names = plugin.wraps->items;
    return STATUS_OK;
}

static void read_object(Task *task, void *path) {
    VEC_PUSH(task, plugin.images, file_read(task, path));
}

static Status add_object(const char *path) {
    lto_host_call_back(read_object, (void *)path);
    return STATUS_OK;
}

static const Offer callbacks[] = {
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

static void start_plugin(Task *task, const LtoSession *session) {
    const Config *config = session->link->config;
    plugin.wraps = &config->wraps;
    VEC(Offer) offers = {0};
    for (size_t i = 0; i < COUNT(callbacks); i++)
        VEC_PUSH(task, offers, callbacks[i]);
    int output = config->relocatable ? OUTPUT_RELOCATABLE
                 : config->shared    ? OUTPUT_SHARED
                 : config->pie       ? OUTPUT_PIE
                                     : OUTPUT_EXECUTABLE;
    VEC_PUSH(task, offers, (Offer){TAG_OUTPUT_KIND, .number = output});
    VEC_PUSH(task, offers, (Offer){TAG_OUTPUT_NAME, {session->link->output_path}});
    VEC_EACH (option, session->options)
        VEC_PUSH(task, offers, (Offer){TAG_OPTION, {*option}});
    VEC_PUSH(task, offers, (Offer){TAG_END});

    Status (*onload)(Offer *) = lto_host_function(task, "onload");
    if (onload(offers.items) != STATUS_OK || !plugin.claim || !plugin.all_read)
        diag_fail(task, MSG_LTO_FAILED, "the plugin %s did not start", session->path);
}

// ThinLTO tells modules apart by name, and writes each one's index beside the file of that name.
static const char *module_name(Task *task, StrMap *taken, const InputFile *file, size_t number) {
    const char *name = file->name == file->path ? file->name : file_label(task, file);
    void **slot = strmap_slot(task, taken, str_of(name));
    if (*slot)
        return text_printf(task, "%s.%zu", name, number);
    *slot = (void *)name;
    return name;
}

static void read_with_plugin(Task *task, const LtoSession *session) {
    start_plugin(task, session);
    StrMap taken = {0};
    for (size_t i = 0; i < session->files.count; i++) {
        InputFile *file = session->files.items[i];
        Claim *claim = NEW(task, Claim);
        *claim = (Claim){
            {module_name(task, &taken, file, i), -1, 0, (off_t)file->bytes.size, claim}, file};
        int is_claimed = 0;
        lto_host_set_subject(file);
        if (plugin.claim(&claim->description, &is_claimed) != STATUS_OK || !is_claimed)
            lto_host_say(AMDGPU_LD_ERROR, "the plugin does not take it for bitcode");
    }
    lto_host_set_subject(NULL);
}

// For thinlto-index-only, emit-llvm and emit-asm, the plugin ends the process itself.
static ObjectImages compile_with_plugin(Task *task, const LtoSession *session) {
    if (plugin.all_read() != STATUS_OK || (plugin.clean_up && plugin.clean_up() != STATUS_OK))
        diag_fail(task, MSG_LTO_FAILED, "the plugin %s failed", session->path);
    return plugin.images;
}

const LtoBackend lto_plugin_backend = {"onload", read_with_plugin, compile_with_plugin};
