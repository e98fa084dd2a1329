// The worker: the process that holds LLVM for one link. LLVM's callbacks carry no context, so its
// state is in globals.
#pragma once

#include "base/diag.h"
#include "base/strmap.h"
#include "input/bitcode.h"
#include "lto/channel.h"

// The three ways to drive LLVM, best first. A library offers one or two of them.
typedef enum { BACKEND_PLUGIN, BACKEND_C_API, BACKEND_LIBLTO, BACKEND_COUNT } BackendKind;

typedef enum { PRODUCT_OBJECTS, PRODUCT_ASSEMBLY, PRODUCT_BITCODE } Product;

// The stages of --save-temps. The first six have the numbers that LLVM puts in the files' names.
typedef enum {
    STAGE_PREOPT,
    STAGE_PROMOTE,
    STAGE_INTERNALIZE,
    STAGE_IMPORT,
    STAGE_OPT,
    STAGE_PRECODEGEN,
    STAGE_RESOLUTION,
    STAGE_COMBINED_INDEX,
    STAGE_PRELINK,
    STAGE_COUNT,
} Stage;

extern const char *const stage_names[STAGE_COUNT];

// The LTO options, taken apart. A text is null if its option was not given.
typedef struct {
    const char *processor, *level, *codegen_level, *partitions;
    const char *passes, *alias_analyses;
    const char *cache_folder, *object_path;
    Buffer features; // With commas between them.
    Product product;
    unsigned saved_stages; // A bit for each Stage.
    bool skips_verifying, traces_passes, makes_no_objects, has_whole_program;
    TextVec for_llvm;   // For LLVM's own parser of options.
    TextVec for_plugin; // Those that only the plugin knows, and that need no work from us.
} Settings;

typedef struct {
    const char *name; // No two are the same.
    Str bytes;
    BitcodeSymbolVec symbols;
    const Resolution *resolutions; // By symbol; null if the link did not load the file.
    void *state;                   // The back end's.
} Module;

typedef VEC(Module *) ModuleVec;

typedef struct {
    const char *entry; // The function by which its library is known.
    const char *label;
    void (*start)(Task *task);
    // Lists the module's symbols.
    void (*read)(Task *task, Module *module);
    // Passes what it makes to worker_add_product.
    void (*compile)(Task *task);
} Backend;

extern const Backend plugin_backend, c_api_backend, liblto_backend;

typedef struct {
    const char *path;
    void *library;
    const char *output;
    OutputKind output_kind;
    Settings settings;
    ModuleVec modules;      // All that were read.
    ModuleVec loaded;       // Those to compile, in the order in which the link loaded them.
    StrMap walked_sections; // A set: see FRAME_SECTION.
} Worker;

extern Worker worker;

// Fills in worker.settings, and returns the best back end among `offered`, a bit for each, that can
// do what the options ask. Fails if there is none.
BackendKind settings_read(Task *task, TextVec options, unsigned offered);

// The options for LLVM under the plugin or libLTO. Like ld.lld, they ask for a section for each
// definition, which --gc-sections needs, and for the table of addresses that --icf=safe needs.
TextVec generator_options_for(Task *task, Settings *settings);

// Fails if the library lacks it.
void *worker_function(Task *task, const char *name);

// Passes on one of LLVM's messages, from any thread. After an error the link fails.
void worker_say(amdgpu_ld_level level, const char *text);
// The module that LLVM is working on, for its messages; null if it is working on all.
void worker_set_subject(const Module *module);
// Ends the process: LLVM can neither go on after its own fatal error nor be unwound through.
_Noreturn void worker_give_up(void);

// Adds an object, or the assembly or bitcode that an option asks for instead.
void worker_add_product(Task *task, Str bytes);
// Saves or sends the products, and ends the process.
_Noreturn void worker_finish(Task *task);

// Makes a folder that disappears however the process ends, and points TMPDIR at it.
const char *scratch_folder_make(Task *task);
// Waits until it is gone, if there was one.
void scratch_folder_remove(void);

static inline bool resolution_prevails(Resolution resolution) {
    return resolution.kind >= PREVAILS_IN_BITCODE;
}

static inline bool is_reference(const BitcodeSymbol *symbol) {
    return symbol->kind == BITCODE_UNDEFINED || symbol->kind == BITCODE_WEAK_UNDEFINED;
}

static inline void set_add(Task *task, StrMap *set, const char *name) {
    *strmap_slot(task, set, str_of(name)) = (void *)name;
}

static inline bool set_has(const StrMap *set, const char *name) {
    return strmap_get(set, str_of(name));
}
