// Inflates compressed sections, and finds the strings, constants and unwind records in sections.
#include "sections/split.h"

#include <inttypes.h>

enum { MOST_BYTES_SPLIT_LATE = 1 << 20 };

typedef VEC(Piece) PieceVec;

static void cut_at(Task *task, PieceVec *pieces, size_t offset) {
    VEC_PUSH(task, *pieces, (Piece){(uint32_t)offset, PIECE_DEAD});
}

static void inflate_section(Task *task, Section *section) {
    Elf64_Chdr header;
    const char *label = section_label(task, section);
    if (section->size < sizeof header)
        diag_fail(task, MSG_BAD_COMPRESSION, "%s: the compression header is cut short", label);
    memcpy(&header, section_bytes(task, section).data, sizeof header);
    if (header.ch_type != CODEC_ZLIB && header.ch_type != CODEC_ZSTD)
        diag_fail(task, MSG_BAD_COMPRESSION, "%s: unsupported compression type (%" PRIu32 ")",
                  label, header.ch_type);
    uint64_t align = max_u64(header.ch_addralign, 1);
    if (!is_power_of_two(align) || align > MAX_ALIGNMENT)
        diag_fail(task, MSG_BAD_COMPRESSION, "%s: its alignment is not a power of two up to 1 GiB",
                  label);
    Str packed = str_skip(section_bytes(task, section), sizeof header);
    Str plain = decompress(task, (Codec)header.ch_type, packed, header.ch_size, label);
    section_set_bytes(section, plain.data, plain.size);
    section->align_log2 = (uint8_t)__builtin_ctzll(align);
    section->flags &= ~(uint32_t)SHF_COMPRESSED;
}

static bool is_zero(const char *at, size_t size) {
    return !at[0] && (size == 1 || memcmp(at, at + 1, size - 1) == 0);
}

Str first_string(Str text, size_t unit) {
    if (unit == 1)
        return (Str){text.data, strnlen(text.data, text.size - 1) + 1};
    const char *end = text.data;
    while (!is_zero(end, unit))
        end += unit;
    return (Str){text.data, (size_t)(end - text.data) + unit};
}

static void cut_entries(Task *task, PieceVec *pieces, const Section *section, Str bytes) {
    size_t unit = section->entsize;
    bool has_strings = section->flags & SHF_STRINGS;
    if (bytes.size % unit)
        diag_fail(task, MSG_BAD_OBJECT,
                  "%s: SHF_MERGE section size (%" PRIu64 ") must be a multiple of sh_entsize (%zu)",
                  section_label(task, section), section->size, unit);
    if (has_strings && !is_zero(bytes.data + bytes.size - unit, unit))
        diag_fail(task, MSG_BAD_OBJECT, "%s: string is not null terminated",
                  section_label(task, section));
    for (size_t at = 0; at < bytes.size;) {
        at += has_strings ? first_string(str_skip(bytes, at), unit).size : unit;
        cut_at(task, pieces, at);
    }
}

// A record is a length, an id and more. A length of zero ends the section.
static void cut_frames(Task *task, PieceVec *pieces, const Section *section, Str bytes) {
    for (uint64_t at = 0; at < bytes.size;) {
        uint64_t length = range_fits(at, 4, bytes.size) ? load32(bytes.data + at) : 1;
        if (length && (length < 4 || !range_fits(at + 4, length, bytes.size)))
            diag_fail(task, MSG_BAD_EH_FRAME,
                      "%s: the record is too small or ends past the section",
                      section_place(task, section, at));
        at = length ? at + 4 + length : bytes.size;
        cut_at(task, pieces, at);
    }
}

void split_into_pieces(Task *task, Section *section, Str bytes) {
    PieceVec pieces = {0};
    cut_at(task, &pieces, 0);
    (section->kind == SECTION_MERGE ? cut_entries : cut_frames)(task, &pieces, section, bytes);
    section->piece_count = (uint32_t)pieces.count - 1;
    size_t marks = section->has_piece_marks ? section->piece_count * sizeof(atomic_bool) : 0;
    size_t room_for_marks = (marks + sizeof(Piece) - 1) / sizeof(Piece);
    VEC_RESERVE(task, pieces, room_for_marks);
    pieces.count += room_for_marks;
    VEC_TRIM(task, pieces);
    section->pieces = pieces.items;
    memset((void *)section_piece_marks(section), 0, marks);
}

// The first bytes of a REL or RELA record are its offset.
static int compare_relocs(const void *left, const void *right) {
    int order = compare_u64(load64(left), load64(right));
    return order ? order : memcmp(left, right, sizeof(Elf64_Rel));
}

// Unwind records find their relocations by walking both in order.
static void sort_relocs(Task *task, Section *section) {
    size_t size = section->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    char *copy = arena_copy(task, (Str){section->relocs, section->reloc_count * size});
    vec_sort(copy, section->reloc_count, size, compare_relocs);
    section->relocs = copy;
}

// --icf compares the pieces that code refers to, and those need not be loaded.
static bool is_split_late(const Config *config, const Section *section) {
    return !(section->flags & SHF_ALLOC) && section->size <= MOST_BYTES_SPLIT_LATE &&
           (config->icf == ICF_NONE || section->is_debug);
}

static void split_section(Task *task, void *arg, Section *section) {
    const Link *link = arg;
    if (section->flags & SHF_COMPRESSED)
        inflate_section(task, section);
    if (section->kind != SECTION_MERGE && section->kind != SECTION_EH_FRAME)
        return;
    if (section->size == 0) {
        section->kind = SECTION_PLAIN;
        return;
    }
    if (section->size >= UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, "%s: a section that is merged must be below 4 GiB",
                  section_label(task, section));
    section->has_piece_marks = section->kind == SECTION_EH_FRAME ||
                               (link->config->gc_sections && section->flags & SHF_ALLOC);
    if (section->kind == SECTION_EH_FRAME && !section_has_ordered_relocs(section))
        sort_relocs(task, section);
    if (!is_split_late(link->config, section))
        split_into_pieces(task, section, section_bytes(task, section));
}

void split_sections(Task *task, Link *link) {
    link_for_sections(task, link, link->section_count * 5 + link->split_bytes / 4, split_section,
                      link);
}
