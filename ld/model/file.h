// An input: an object, an archive member, a shared object, or the linker itself.
#pragma once

#include "base/file.h"
#include "base/vec.h"
#include "model/config.h"
#include "target/elf.h"
#include "target/target_id.h"

typedef struct Section Section;
typedef struct Symbol Symbol;

typedef enum {
    FILE_OBJECT,
    FILE_BITCODE,
    FILE_SHARED,
    FILE_INTERNAL,
    FILE_CONTAINER, // Only while the inputs are read: its code for the link's target replaces it.
} FileKind;

// A section group. Of the COMDAT groups with one signature, the first to be loaded is kept.
typedef struct {
    uint32_t header;    // The index of its SHT_GROUP section.
    uint32_t signature; // A symbol index.
    uint32_t member_count;
    bool is_comdat, is_kept;
    const char *members; // 32-bit section indices.
    Symbol *key;         // The signature's entry in the symbol table, where the winner is marked.
} Group;

// A section whose bytes the reader has left on disk; see input/deferred.c.
typedef struct {
    uint32_t section; // Its header's index.
    uint64_t offset, size;
} Hole;

typedef struct {
    FileStamp stamp;
    size_t count;
    Hole holes[]; // In the order of their offsets.
} Deferred;

// Where the bytes of an object lie that has not been inflated yet.
typedef struct {
    const struct Package *package;
    uint64_t offset;
} CompressedImage;

typedef struct InputFile {
    FileKind kind;
    const char *name;    // The path, or a member's name.
    const char *archive; // Null unless it is a member.
    const char *path;    // The file on disk that holds `bytes`; null for memory.
    Str bytes;
    // If this is set, `bytes` has the size of the file but lacks the holes: use file_bytes_at.
    const Deferred *deferred;

    InputMode mode;
    Target target;

    bool is_lazy;   // Joins the link only if it defines a symbol that is needed.
    bool is_parsed; // The fields below are set. A member that an index stands for may never be.
    bool is_loaded;
    bool is_from_bitcode; // LLVM made it during this link.
    uint32_t ordinal;     // Its place in Link.objects.

    // For a lazy file, who brought it in: a file, or else an option.
    const Symbol *extracted_for;
    const struct InputFile *extracted_by;
    const char *extracted_by_option;

    const ElfSection *headers;
    uint32_t header_count;
    Section **section_at; // By header index; null for tables that only describe other sections.
    Section *sections;
    uint32_t section_count;
    Section *eh_frame; // In a final link, which splits it.
    Group *groups;
    uint32_t group_count;
    const ElfSection *address_significance; // .llvm_addrsig

    // Validated: every name is terminated, and every section index is in range.
    const ElfSymbol *elf_symbols; // Null in the internal file.
    const char *extended_indices; // SHT_SYMTAB_SHNDX
    const char *names;
    uint32_t names_size;
    uint32_t symbol_count, first_global;
    uint32_t listable_locals; // Locals that are absolute or in a Section, less section symbols.
    Symbol **globals;         // From first_global on. Locals stay raw.
    Symbol **targets; // What relocations mean by them: the same array, unless --wrap applies.
    bool has_common, has_lds, has_versioned_names, has_link_order;
    bool has_amdgpu_references; // Some undefined name starts with "__amdgpu_".

    uint32_t *local_got_slots; // By symbol index, plus 1; null if no local has a slot.
    uint32_t *output_indices;  // By symbol index, when relocations are kept.
    uint64_t *debug_targets;   // By local symbol index, or null; see output/debug_relocs.c.

    const CompressedImage *compressed; // If set, `bytes` has only a size until the file is parsed.
    struct Unpacked *unpacked;         // FILE_CONTAINER
    struct SharedInfo *shared;         // FILE_SHARED
    void *bitcode;                     // FILE_BITCODE: belongs to the LTO host.
} InputFile;

typedef VEC(InputFile *) FileVec;

enum { VERSION_HIDDEN = 0x8000 }; // In .gnu.version: name@version, as against name@@version.

typedef struct SharedInfo {
    const char *soname;
    bool is_needed;
    bool has_dependencies;      // It names other shared objects, which may define what it lacks.
    const char **version_names; // By symbol index; null where there is none.
    bool *is_superseded;        // By symbol index: name@version, which the bare name does not mean.
} SharedInfo;

// "a.o" or "libx.a(a.o)"
const char *file_label(Task *task, const InputFile *file);

// "out.map" becomes "out.gfx90a_xnack+.map". No file name on Windows may hold a colon.
const char *path_with_target(Task *task, const char *path, const char *target);
// The same for a file that one target of a device link writes. Any other link keeps its path.
const char *path_for_target(Task *task, const Config *config, const char *path);

// Whether it is an object whose header says what it was built for. Raw data suits every target.
static inline bool file_has_target(const InputFile *file) {
    return file->kind == FILE_OBJECT && !file->mode.is_raw_data;
}

static inline const char *file_bytes_at(const InputFile *file, uint64_t offset) {
    const Deferred *deferred = file->deferred;
    uint64_t missing = 0;
    for (size_t i = 0; deferred && i < deferred->count && offset > deferred->holes[i].offset; i++)
        missing += deferred->holes[i].size;
    return file->bytes.data + (offset - missing);
}

static inline bool file_left_on_disk(const InputFile *file, uint32_t section) {
    for (size_t i = 0; file->deferred && i < file->deferred->count; i++)
        if (file->deferred->holes[i].section == section)
            return true;
    return false;
}

static inline Symbol *file_global(const InputFile *file, uint32_t index) {
    return file->globals[index - file->first_global];
}

// Null for a member that is only a table, such as relocations.
static inline Section *file_group_member(const InputFile *file, const Group *group, size_t index) {
    return file->section_at[load32(group->members + sizeof(uint32_t) * index)];
}

static inline const char *file_symbol_name(const InputFile *file, uint32_t index) {
    return file->names + file->elf_symbols[index].st_name;
}

// The section in which this file's own record puts a symbol; null if undefined, absolute, common
// or LDS.
static inline Section *file_symbol_section(const InputFile *file, uint32_t index) {
    uint32_t at = file->elf_symbols[index].st_shndx;
    if (at < SHN_LORESERVE)
        return file->section_at[at];
    return at == SHN_XINDEX ? file->section_at[load32(file->extended_indices + 4 * (size_t)index)]
                            : NULL;
}
