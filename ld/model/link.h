// Everything that a link knows, in fields grouped by the pass that sets them.
#pragma once

#include "amdgpu-ld/kernels.h"
#include "base/diag.h"
#include "base/outfile.h"
#include "base/parallel.h"
#include "base/strmap.h"
#include "model/output.h"
#include "model/symbol_table.h"

// A bounded range of one file's sections or symbols: the item of most parallel loops. Whole files
// would not do, since after LTO the link is one object.
typedef struct {
    InputFile *file;
    uint32_t first, end;
} FileRange;

typedef VEC(FileRange) FileRangeVec;

// Streaming a range's sections in is quicker than missing them in turn.
static inline Section *range_first_section(const FileRange *range) {
    Section *first = range->file->sections + range->first;
    warm_range(first, (range->end - range->first) * sizeof *first);
    return first;
}

#define RANGE_EACH_SECTION(section, range)                                                         \
    for (Section *section = range_first_section(range);                                            \
         section < (range)->file->sections + (range)->end; section++)

// A file as resolution meets it. An archive member is not parsed until it is needed if the
// archive's index can say what it defines.
typedef struct {
    InputFile *file;
    const Str *indexed_names;
    Symbol **indexed_symbols;
    size_t indexed_count;
    struct Library *library; // If it stands for a whole prepared archive.
    TargetId built_for;      // In a device link, unless it is a container.
} Input;

typedef VEC(Input) InputVec;

// A 64-bit word that holds an address: that of `global`, or else of symbol `local` of `file`,
// plus the addend.
typedef struct {
    const Section *section;
    uint64_t offset;
    int64_t addend;
    Symbol *global;
    const InputFile *file;
    uint32_t local;
} DynReloc;

typedef VEC(DynReloc) DynRelocVec;
typedef VEC(DynRelocVec) DynRelocLists; // One list per item of the loop that found them.

// The sections that the linker makes. Each is null if this kind of link has none.
typedef struct {
    Synthetic *build_id, *dynsym, *versym, *verdef, *verneed, *gnu_hash, *hash, *dynstr;
    Synthetic *rela_dyn, *relr_dyn, *eh_frame_hdr, *eh_frame, *dynamic, *got, *relro_padding;
    Synthetic *debug_link, *symtab, *symtab_shndx, *shstrtab, *strtab;
} Synthetics;

typedef struct {
    const char *name;
    uint64_t start_ns, end_ns; // CLOCK_MONOTONIC
    uint64_t cpu_ns;           // Of all threads.
} PassTime;

// A file that is written beside the output, and only if the link succeeds.
typedef struct {
    const char *path;
    BufferVec blocks;
    bool makes_folders; // Those on its path that are missing.
} Report;

typedef VEC(const amdgpu_ld_code_object *) ObjectFiguresVec;

struct Link {
    Config *config;
    const struct LtoHost *lto;      // Null unless the program can compile bitcode.
    struct LtoSession *lto_session; // The host's, from the first bitcode on.
    bool is_finished; // An option had the bitcode compiled in place of a link: no more passes run.
    bool to_memory;
    bool needs_lto;           // Bitcode was met and there is no host.
    VEC(PassTime) pass_times; // Under --time-trace.

    // In a device link, and in the link for each of its targets.
    struct DeviceLink *device;
    size_t target_index;

    // read_inputs
    Script script;
    VEC(struct InputText) texts; // The scripts and lists that were parsed, in order.
    InputVec inputs;
    VEC(struct Library *) libraries; // The prepared archives among them.
    bool has_containers;
    TextVec files_read; // Paths, in order, with repeats.
    const char *output_path;
    const Source *symbol_order; // --symbol-ordering-file

    // resolve_symbols
    SymbolTable symbols;
    FileVec objects; // Loaded objects and bitcode, in load order.
    FileVec shared_objects;
    InputFile *internal; // Owns the symbols that the linker defines. Not in `objects`.
    size_t internal_capacity;
    SymbolVec roots;                  // Named by an option or a script.
    VEC(const Command *) assignments; // To symbols, in order; a PROVIDE only if its name is wanted.
    const char *entry_name;
    bool is_dynamic; // The output has .dynamic and .dynsym.

    // index_files
    FileRangeVec section_ranges; // Over `objects`.
    FileRangeVec symbol_ranges;  // Over `objects`, then from export_symbols on over `internal` too.
    size_t section_count, symbol_count; // Totals, for the cost of loops.
    size_t global_count, loaded_reloc_count, split_bytes;

    // merge_targets
    Target target;

    // allocate_commons to export_symbols
    VEC(struct ReservedSymbol) reserved;
    SectionVec commons;
    SymbolVec *listed; // By symbol range: the globals that it owns and the output may list.

    // create_synthetic
    Synthetics synthetic;
    SectionVec
        made_sections; // Those above, commons and more, in the order in which they are placed.

    // mark_live, under --why-live: by section ordinal, the section that first reached each one.
    // A root has itself.
    const Section **reached_from;

    // The passes of ld/amdgpu.
    struct Gpu *gpu;

    // scan_relocations
    DynRelocLists relative_relocs; // The loader adds the load address.
    DynRelocLists symbolic_relocs; // The loader looks the symbol up.
    DynRelocLists local_got_uses;  // References to local symbols through the GOT.
    TextVec undefined_names;       // All that were reported, whatever the error limit.

    // size_sections
    size_t import_count; // Dynamic symbols that the output does not define.

    // gather_sections
    VEC(struct MergeGroup *) merge_groups;

    // plan_layout to assign_offsets
    Layout layout;
    OutputVec debug_sections; // Those that --split-debug has taken out of layout.sections.

    // write_image: `image` if to_memory, else `file`.
    char *image;
    OutFile *file;
    Buffer part_hashes; // What a computed build id is the hash of.

    VEC(Report) reports;
    ObjectFiguresVec code_objects; // For amdgpu_ld_code_objects.
};

// The addresses that the ELF and program headers take up. A flat image has neither.
static inline uint64_t link_header_room(const Link *link) {
    return link->config->binary_output ? 0 : layout_header_size(&link->layout);
}

// Appends ranges that cover [first, end) of a file.
void ranges_add(Task *task, FileRangeVec *ranges, InputFile *file, uint32_t first, uint32_t end,
                uint32_t longest);

// Calls `fn` in parallel for every section that is not discarded, the linker's own included.
typedef void SectionFn(Task *task, void *arg, Section *section);
void link_for_sections(Task *task, Link *link, uint64_t cost, SectionFn *fn, void *arg);

// The name for a message: demangled, unless --no-demangle.
const char *link_name_label(Task *task, const Link *link, const char *name);
// The name of a file's symbol for a message; a section symbol gives the section's.
const char *link_symbol_label(Task *task, const Link *link, const InputFile *file, uint32_t index);
// "a.o:(function f: .text+0x8)" where a symbol covers the offset, else as section_place.
const char *link_place(Task *task, const Link *link, const Section *section, uint64_t offset);

// Makes the internal file the owner of `symbol`, ready to be defined. Before export_symbols.
void link_adopt(Task *task, Link *link, Symbol *symbol);

// An empty live section of the internal file, added to made_sections. Before match_sections.
// It is left out of the output if it stays empty.
Synthetic *link_add_section(Task *task, Link *link, const char *name, uint32_t type, uint32_t flags,
                            uint64_t align);
// The same, for a section that its maker places.
Synthetic *link_new_section(Task *task, Link *link, const char *name, uint32_t type, uint32_t flags,
                            uint64_t align);

// Queues a report for commit_output; "-" goes to the message hook instead.
void link_report(Task *task, Link *link, MessageId id, const char *path, Buffer text);
// The same for a large one that was made in blocks of whole lines.
void link_report_blocks(Task *task, Link *link, MessageId id, const char *path, BufferVec blocks);
