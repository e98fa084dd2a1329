// Pieces are collected in the task's scratch buffer, since their number is not known before.
#include "sections/split.h"

#include <inttypes.h>

typedef struct {
    Task *task;
    Piece *pieces;
    size_t count, capacity;
    uint32_t initial; // The output offset that says whether a piece starts out dead.
} Cutter;

static void make_room(Cutter *cutter, size_t capacity) {
    // A scratch buffer that is outgrown stays readable, as all arena memory does.
    Piece *room = arena_scratch(cutter->task, capacity * sizeof(Piece));
    if (cutter->count && room != cutter->pieces)
        memcpy(room, cutter->pieces, cutter->count * sizeof(Piece));
    cutter->pieces = room;
    cutter->capacity = capacity;
}

static inline void cut_at(Cutter *cutter, size_t offset) {
    if (cutter->count == cutter->capacity)
        make_room(cutter, max_u64(2 * cutter->capacity, 256));
    cutter->pieces[cutter->count++] = (Piece){(uint32_t)offset, cutter->initial};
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

// Cuts after each terminator in the whole blocks of `size` bytes, and returns where they end. A
// branch per string would be mispredicted, so each round writes three pieces and keeps the real
// ones.
static size_t cut_blocks(Cutter *cutter, const char *data, size_t size) {
    enum { BLOCK = 64, AT_ONCE = 3, FETCH_AHEAD = 2048 };
    size_t at = 0;
    for (; at + BLOCK <= size; at += BLOCK) {
        if (cutter->capacity - cutter->count <= BLOCK)
            make_room(cutter, 2 * cutter->capacity);
        prefetch(data + min_u64(at + FETCH_AHEAD, size));
        Piece *piece = cutter->pieces + cutter->count, cut = {0, cutter->initial};
        uint64_t ends = zero_bytes_in_64(data + at);
        do {
#pragma GCC unroll 3
            for (int i = 0; i < AT_ONCE; i++, ends &= ends - 1) {
                cut.offset = (uint32_t)at + 1 + (uint32_t)__builtin_ctzll(ends | 1ULL << 63);
                *piece = cut;
                piece += ends != 0;
            }
        } while (ends);
        cutter->count = (size_t)(piece - cutter->pieces);
    }
    return at;
}

static void cut_strings(Cutter *cutter, const Section *section) {
    size_t unit = section->entsize, last = section->size - unit;
    const char *data = section_bytes(cutter->task, section).data;
    cut_at(cutter, 0);
    for (size_t at = unit == 1 ? cut_blocks(cutter, data, last) : 0; at < last; at += unit)
        if (is_zero(data + at, unit))
            cut_at(cutter, at + unit);
}

static void check_entries(Task *task, const Section *section) {
    size_t unit = section->entsize;
    if (section->size % unit)
        diag_fail(task, MSG_BAD_OBJECT,
                  "%s: SHF_MERGE section size (%" PRIu64 ") must be a multiple of sh_entsize (%zu)",
                  section_label(task, section), section->size, unit);
    if (section->flags & SHF_STRINGS &&
        !is_zero(section_bytes(task, section).data + section->size - unit, unit))
        diag_fail(task, MSG_BAD_OBJECT, "%s: string is not null terminated",
                  section_label(task, section));
}

static void cut_entries(Cutter *cutter, const Section *section) {
    if (section->flags & SHF_STRINGS)
        cut_strings(cutter, section);
    else
        for (size_t at = 0; at < section->size; at += section->entsize)
            cut_at(cutter, at);
}

// A record is a length, an id and more. A length of zero ends the section.
static void cut_frames(Cutter *cutter, const Section *section) {
    Task *task = cutter->task;
    for (uint64_t at = 0; at < section->size;) {
        uint64_t length =
            range_fits(at, 4, section->size) ? load32(section_bytes(task, section).data + at) : 1;
        cut_at(cutter, at);
        if (length == 0)
            break;
        if (length < 4 || !range_fits(at + 4, length, section->size))
            diag_fail(task, MSG_BAD_EH_FRAME,
                      "%s: the record is too small or ends past the section",
                      section_place(task, section, at));
        at += 4 + length;
    }
    for (size_t i = 1; i < section->reloc_count; i++)
        if (section_raw_reloc(section, i)->r_offset < section_raw_reloc(section, i - 1)->r_offset)
            diag_fail(task, MSG_BAD_EH_FRAME, "%s: its relocations are not in order of offset",
                      section_label(task, section));
}

static void cut(Task *task, Section *section, bool starts_live) {
    Cutter cutter = {task, .initial = starts_live ? 0 : PIECE_DEAD};
    (section->kind == SECTION_MERGE ? cut_entries : cut_frames)(&cutter, section);
    section->piece_count = (uint32_t)cutter.count;
    cut_at(&cutter, section->size);
    section->pieces =
        memcpy(RAW_ARRAY(task, Piece, cutter.count), cutter.pieces, cutter.count * sizeof(Piece));
}

void split_late(Task *task, Section *section) {
    cut(task, section, true);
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
    bool is_merge = section->kind == SECTION_MERGE, is_loaded = section->flags & SHF_ALLOC;
    if (is_merge)
        check_entries(task, section);
    if (!is_split_late(link->config, section))
        cut(task, section, is_merge && !(link->config->gc_sections && is_loaded));
}

void split_sections(Task *task, Link *link) {
    link_for_sections(task, link, link->section_count * 5 + link->split_bytes / 4, split_section,
                      link);
}
