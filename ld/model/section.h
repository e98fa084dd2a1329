// An input section, or one that the linker makes. Its bytes are borrowed and never written to.
#pragma once

#include "amdgpu-ld/relocs.h"
#include "model/file.h"

typedef struct Link Link;
typedef struct OutputSection OutputSection;

typedef enum {
    SECTION_PLAIN,
    SECTION_MERGE,     // Strings or constants. Its pieces go to a synthetic `parent`.
    SECTION_EH_FRAME,  // Unwind records, which go to a synthetic `parent` too.
    SECTION_SYNTHETIC, // The first field of a Synthetic.
} SectionKind;

typedef enum {
    SECTION_LIVE,
    SECTION_UNREACHED, // --gc-sections found no use for it.
    SECTION_DISCARDED, // By COMDAT, /DISCARD/ or stripping, or because it only informs the linker.
    SECTION_FOLDED,    // --icf: `parent` stands for it.
} SectionState;

// A string, a constant or an unwind record. It ends where the next one starts.
typedef struct {
    uint32_t offset;
    uint32_t output_offset; // In the parent. PIECE_DEAD until it is placed, and if it never is.
} Piece;

#define PIECE_DEAD UINT32_MAX

// Limits far above real use, so that a few bytes of input cannot ask for terabytes.
#define MAX_ALIGNMENT ((uint64_t)1 << 30)
#define MAX_SECTION_SIZE ((uint64_t)512 << 30)

// What a relocation needs to know of its target comes first, to cost one cache miss.
struct Section {
    uint32_t ordinal; // Its place among all the link's sections, in input order.
    uint8_t align_log2;
    // Threads change it while others read its neighbours. So it does not lie between two fields
    // that are tested together, which a compiler may read with one wide load.
    _Atomic uint8_t state;    // SectionState
    uint8_t kind;             // SectionKind
    bool has_addends : 1;     // RELA, not REL.
    bool is_kept : 1;         // By KEEP.
    bool is_debug : 1;        // Unloaded and named .debug*.
    bool is_text : 1;         // Named .text or .text.*. With this, most names are read only once.
    bool is_on_disk : 1;      // The reader left it there; see input/deferred.c.
    bool has_locals : 1;      // Local symbols, other than its own, are defined in it.
    bool has_piece_marks : 1; // Its pieces may be dropped one by one; see section_piece_marks.

    OutputSection *output; // Null for a section that is left out, or split into pieces.
    uint64_t offset;       // In the output section.
    Section *parent;
    Piece *pieces; // With one more entry than piece_count, whose offset is the size.

    InputFile *file;
    uint64_t size;
    uint32_t flags;
    uint32_t reloc_count;
    const char *relocs; // Raw records; see section_reloc.
    // Read it only through section_bytes: it is null for a section that is still on disk.
    _Atomic(const char *) bytes_if_loaded;
    const char *name;
    uint32_t type;
    uint32_t piece_count;
    uint32_t index; // Of its header; 0 if it has none.
    uint32_t entsize;
    uint32_t group; // 1 + its index in the file's groups; 0 if it is in none.
    uint32_t rule;  // 1 + its index in Layout.matches; 0 for an orphan.
};

typedef VEC(Section *) SectionVec;

// A section whose bytes are made while the output is written, in parts that may be written by
// different threads. One whose bytes are known earlier leaves `write` null and sets its bytes.
typedef struct Synthetic Synthetic;
typedef void SyntheticWriter(Task *task, const Link *link, const Synthetic *self, size_t part,
                             char *to);
struct Synthetic {
    Section section;
    SyntheticWriter *write; // Fills every byte of the part, which starts at `to`.
    size_t part_count;
    const uint64_t *part_offsets; // part_count + 1 of them; null for one part.
    void *state;
    const Section *linked; // Gives sh_link.
    uint32_t info;
    bool keep_if_empty;
};

// Sets the size as well, from the last of the `count` + 1 offsets.
static inline void synthetic_set_parts(Synthetic *made, SyntheticWriter *write, void *state,
                                       const uint64_t *offsets, size_t count) {
    made->write = write;
    made->state = state;
    made->part_offsets = offsets;
    made->part_count = count;
    made->section.size = offsets[count];
}

typedef struct {
    const amdgpu_reloc *row;
    uint64_t offset;
    int64_t addend;
    uint32_t symbol;
} Reloc;

_Noreturn void section_reject_reloc(Task *task, const Section *section, size_t index);

static inline const ElfReloc *section_raw_reloc(const Section *section, size_t index) {
    return (const ElfReloc *)(section->relocs + index * (section->has_addends ? sizeof(Elf64_Rela)
                                                                              : sizeof(Elf64_Rel)));
}

const char *section_load(Task *task, const Section *section);

// The one way to read a section, from any thread. One that was left on disk is loaded at the first
// call, and kept. The data is null for SHT_NOBITS, and compressed until split_sections has run.
static inline Str section_bytes(Task *task, const Section *section) {
    const char *data = atomic_load_explicit(&section->bytes_if_loaded, memory_order_acquire);
    return (Str){!data && section->is_on_disk ? section_load(task, section) : data, section->size};
}

// For a section that split_sections has cut, and so loaded.
static inline Str section_piece_bytes(const Section *section, const Piece *piece) {
    const char *data = atomic_load_explicit(&section->bytes_if_loaded, memory_order_relaxed);
    return (Str){data + piece->offset, piece[1].offset - piece->offset};
}

// Gives the section new bytes, which it borrows. Not while other threads read it.
static inline void section_set_bytes(Section *section, const void *data, uint64_t size) {
    atomic_store_explicit(&section->bytes_if_loaded, data, memory_order_relaxed);
    section->size = size;
    section->is_on_disk = false;
}

// Decodes a REL or RELA record, and fails on a bad one. Records are checked here and not on entry,
// so that the millions in debug sections are read only once.
static inline Reloc section_reloc(Task *task, const Section *section, size_t index) {
    const ElfReloc *raw = section_raw_reloc(section, index);
    const amdgpu_reloc *row = amdgpu_reloc_by_type(raw->r_type);
    if (!row || row->form == AMDGPU_RELOC_BASE || raw->r_symbol >= section->file->symbol_count ||
        !range_fits(raw->r_offset, row->bytes, section->size))
        section_reject_reloc(task, section, index);
    int64_t addend =
        section->has_addends
            ? raw->r_addend
            : amdgpu_reloc_read_addend(row, section_bytes(task, section).data + raw->r_offset);
    return (Reloc){row, raw->r_offset, addend, raw->r_symbol};
}

// Whether the offsets of its relocations never fall.
bool section_has_ordered_relocs(const Section *section);

static inline SectionState section_state(const Section *section) {
    return atomic_load_explicit(&section->state, memory_order_relaxed);
}

static inline void section_set_state(Section *section, SectionState state) {
    atomic_store_explicit(&section->state, (uint8_t)state, memory_order_relaxed);
}

static inline bool section_is_live(const Section *section) {
    return section_state(section) == SECTION_LIVE;
}

// Whether what it defines has an address in the output.
static inline bool section_has_address(const Section *section) {
    SectionState state = section_state(section);
    return state == SECTION_LIVE || state == SECTION_FOLDED;
}

static inline uint64_t section_align(const Section *section) {
    return (uint64_t)1 << section->align_log2;
}

// Whether it comes from an object. Check this before using `ordinal` as an index, since the anchor
// of an output section has none.
static inline bool section_is_input(const Section *section) {
    return section && section->file->kind == FILE_OBJECT;
}

// The section that an SHF_LINK_ORDER section describes and shares its fate with; else null.
static inline Section *section_described(const Section *section) {
    const InputFile *file = section->file;
    return section->flags & SHF_LINK_ORDER ? file->section_at[file->headers[section->index].sh_link]
                                           : NULL;
}

// Whether `name` is `stem`, or `stem` followed by a dot and more.
static inline bool section_name_has_stem(const char *name, const char *stem) {
    const char *rest = text_after(name, stem);
    return rest && (!*rest || *rest == '.');
}

// Whether __start_ and __stop_ symbols can name it.
bool section_name_is_identifier(const char *name);

// The piece that holds `offset`; the last one for an offset beyond the end.
static inline Piece *section_piece_at(const Section *section, uint64_t offset) {
    Piece *piece = section->pieces;
    for (size_t count = section->piece_count; count > 1;) {
        size_t half = count / 2;
        piece += piece[half].offset <= offset ? half : 0;
        count -= half;
    }
    return piece;
}

// If has_piece_marks, one flag for each piece follows the pieces: whether it goes into the output.
static inline atomic_bool *section_piece_marks(const Section *section) {
    return (atomic_bool *)(section->pieces + section->piece_count + 1);
}

static inline bool section_piece_is_used(const Section *section, size_t index) {
    return !section->has_piece_marks || section_piece_marks(section)[index];
}

// Whether the byte at `offset` of a live section is written, and so whether a relocation there
// counts.
static inline bool section_writes_byte(const Section *section, uint64_t offset) {
    return !section->has_piece_marks ||
           section_piece_marks(section)[section_piece_at(section, offset) - section->pieces];
}

static inline bool section_has_bytes(const Section *section) {
    return section->bytes_if_loaded || section->is_on_disk;
}

// Copies bytes [start, start + size). Those on disk go straight to `to`, and are not kept.
void section_copy(Task *task, const Section *section, uint64_t start, uint64_t size, void *to);

// Replaces the section's bytes by a copy and returns it for patching. Each call copies.
char *section_edit(Task *task, Section *section);

// "a.o:(.text)"
const char *section_label(Task *task, const Section *section);
// "a.o:(.text+0x8)"
const char *section_place(Task *task, const Section *section, uint64_t offset);
