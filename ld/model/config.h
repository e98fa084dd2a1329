// The options of a link. Constant once the inputs are read.
#pragma once

#include "base/compress.h"
#include "base/vec.h"
#include "script/script.h"

typedef enum {
    INPUT_PATH,
    INPUT_LIBRARY, // -lname or -l:name, without the -l
    INPUT_MEMORY,
    INPUT_SCRIPT, // -T
    INPUT_DEFSYM,
} InputKind;

// The options that hold from where they stand on the command line.
typedef struct {
    bool whole_archive;
    bool as_needed;
    bool is_static;   // -Bstatic
    bool in_lib;      // Between --start-lib and --end-lib.
    bool is_raw_data; // --format=binary
} InputMode;

typedef struct {
    InputKind kind;
    InputMode mode;
    const char *name;
    Str bytes;                       // INPUT_MEMORY
    const struct Prepared *prepared; // Likewise, if the caller has prepared those bytes.
} InputSpec;

typedef struct {
    const char *name;
    uint64_t address;
} SectionStart;

typedef struct {
    uint64_t value;
    bool is_set;
} OptionalNumber;

// What the unloaded sections that match hold where they refer to something that was dropped.
typedef struct {
    Glob sections;
    uint64_t value;
} Tombstone;

typedef enum { PATH_READ, PATH_IN_MEMORY, PATH_WRITTEN } PathUse;

// A path in Config.arguments, from `offset` to the end of argument `index`.
typedef struct {
    uint32_t index;
    uint16_t offset;
    uint8_t use; // PathUse
} ArgumentPath;

// In each enumeration the first value is the default.
typedef enum { CHOICE_DEFAULT, CHOICE_NO, CHOICE_YES } Choice;
typedef enum { POLICY_DEFAULT, POLICY_IGNORE, POLICY_WARN, POLICY_ERROR } Policy;
typedef enum { STRIP_NONE, STRIP_DEBUG, STRIP_ALL } Strip;
typedef enum { DISCARD_DEFAULT, DISCARD_NONE, DISCARD_TEMPORARY, DISCARD_ALL } Discard;
typedef enum { HASH_BOTH, HASH_SYSV, HASH_GNU } HashStyle;
typedef enum { ICF_NONE, ICF_SAFE, ICF_ALL } Icf;
typedef enum { BUDGETS_PROVE, BUDGETS_KEEP, BUDGETS_REQUIRE } Budgets;
typedef enum { BUILD_ID_NONE, BUILD_ID_FAST, BUILD_ID_MD5, BUILD_ID_SHA1, BUILD_ID_HEX } BuildId;
typedef enum { SEPARATE_NONE, SEPARATE_CODE, SEPARATE_LOADABLE } Separate;
typedef enum { BOUNDS_PROTECTED, BOUNDS_DEFAULT, BOUNDS_HIDDEN, BOUNDS_INTERNAL } BoundsVisibility;
typedef enum {
    SYMBOLIC_NONE,
    SYMBOLIC_NON_WEAK_FUNCTIONS,
    SYMBOLIC_FUNCTIONS,
    SYMBOLIC_NON_WEAK,
    SYMBOLIC_ALL
} Symbolic;

// A zeroed Config is the default, so an option that is on by default has a negative name.
typedef struct {
    // What to read.
    VEC(InputSpec) inputs;
    TextVec library_dirs;
    bool no_search_dirs, dependent_libraries;
    const char *sysroot;
    TextVec version_scripts, dynamic_lists;
    TextVec symbol_files; // --just-symbols
    TextVec arguments;    // With response files expanded, and without --reproduce.
    VEC(ArgumentPath) argument_paths;

    // What to make. With none of the three kinds it is a fixed-address executable.
    const char *output; // Null: the script's OUTPUT, else a.out.
    bool shared, pie, relocatable;
    bool binary_output;
    bool emit_relocs;
    const char *mcpu;           // A target id.
    TextVec offload_archs;      // Lists of target ids. With any, this is a device link.
    const char *offload_target; // Only in the link for one target of a device link: its id.
    bool offload_compress, hip_host_output;
    const char *entry, *init, *fini;
    const char *soname;
    TextVec rpaths;
    bool old_dtags; // DT_RPATH in place of DT_RUNPATH.

    // Symbols.
    TextVec undefined, undefined_globs, wraps;
    TextVec export_symbols; // --export-dynamic-symbol globs
    TextVec export_symbol_lists;
    const char *retain_symbols_file;
    TextVec excluded_libs; // Archive base names, or "ALL".
    bool export_dynamic;
    Symbolic symbolic;
    Policy unresolved;        // In objects; by default an error unless -shared.
    Policy unresolved_shared; // In shared inputs; likewise.
    bool allow_multiple_definition;
    bool allow_undefined_version;
    bool warn_common;
    Choice dynamic_undefined_weak;
    BoundsVisibility bounds_visibility; // Of __start_ and __stop_ symbols.
    Strip strip;
    Discard discard;

    // Sections.
    bool gc_sections;
    bool no_start_stop_gc;
    bool keep_text_section_prefix;
    OptionalNumber optimize; // 0 merges nothing, 1 is the default, 2 also merges string tails.
    Icf icf;
    Budgets budgets;
    TextVec keep_unique;
    SortKey sort_section;
    const char *symbol_ordering_file;
    bool no_warn_symbol_ordering;
    Policy orphans;
    bool unique_orphans;
    bool eh_frame_hdr;
    Codec compress_debug;
    BuildId build_id;
    Str build_id_bytes; // BUILD_ID_HEX
    HashStyle hash_style;
    Str package_metadata;    // With its escapes decoded.
    const char *split_debug; // A directory.
    bool gdb_index, debug_names;
    VEC(Tombstone) tombstones;

    // Layout.
    OptionalNumber image_base, max_page_size, common_page_size, stack_size;
    VEC(SectionStart) section_starts; // The last for a name wins.
    Separate separate;
    bool no_relro, no_rosegment, no_gnu_stack, exec_stack;
    bool nmagic, omagic;
    bool no_check_sections;

    // Dynamic relocations and flags.
    bool text_relocations; // -z notext
    bool dynamic_rel;      // -z rel
    bool pack_relr;
    bool apply_dynamic_relocs;
    bool z_now, z_nodelete, z_nodlopen, z_origin, z_global, z_initfirst, z_interpose;
    bool z_nodefaultlib, z_rodynamic;

    // Bitcode.
    const char *plugin;
    bool fat_lto_objects, verbose;
    TextVec lto_options; // In the plugin's spelling, in order.

    // Messages.
    bool fatal_warnings, no_warnings, no_demangle, message_records;
    bool noinhibit_exec;
    TextVec silenced_warnings;
    OptionalNumber error_limit; // 0 is no limit.
    Choice color;
    Choice windows_quoting; // Of response files.

    // Reports.
    bool show_help, show_version, version_only;
    const char *map_file; // "-" for -M
    bool cref, trace, print_gc_sections, print_icf_sections, print_memory_usage;
    const char *gc_sections_file; // Null: print.
    const char *why_extract;
    TextVec why_live, traced_symbols;
    const char *dependency_file, *reproduce;
    bool time_trace;
    const char *time_trace_file; // Null: the output's name with ".time-trace".
    bool print_kernels;
    const char *kernel_report, *call_graph, *baseline;
    bool keep_kernels; // amdgpu_ld_keep_kernels was called.

    unsigned threads; // 0 is one.
    bool always_parallel, always_defer_code;
} Config;

// Whether the output is loaded at an address that the linker does not know.
static inline bool config_is_pic(const Config *config) {
    return config->shared || config->pie;
}

static inline bool config_is_paged(const Config *config) {
    return !config->nmagic && !config->omagic;
}

static inline bool config_keeps_relocations(const Config *config) {
    return config->relocatable || config->emit_relocs;
}
