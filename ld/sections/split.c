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
        diag_fail(task, "bad-compression", "%s: the compression header is cut short", label);
    memcpy(&header, section->data, sizeof header);
    if (header.ch_type != CODEC_ZLIB && header.ch_type != CODEC_ZSTD)
        diag_fail(task, "bad-compression", "%s: unsupported compression type (%" PRIu32 ")", label,
                  header.ch_type);
    uint64_t align = max_u64(header.ch_addralign, 1);
    if (!is_power_of_two(align) || align > MAX_ALIGNMENT)
        diag_fail(task, "bad-compression", "%s: its alignment is not a power of two up to 1 GiB",
                  label);
    Str packed = str_skip((Str){section->data, section->size}, sizeof header);
    section->data = decompress(task, (Codec)header.ch_type, packed, header.ch_size, label).data;
    section->size = header.ch_size;
    section->align_log2 = (uint8_t)__builtin_ctzll(align);
    section->flags &= ~(uint32_t)SHF_COMPRESSED;
}

static bool is_zero(const char *at, size_t size) {
    return !at[0] && memcmp(at, at + 1, size - 1) == 0;
}

static void cut_strings(Cutter *cutter, const Section *section) {
    const char *data = section->data;
    size_t unit = section->entsize, size = section->size;
    if (!is_zero(data + size - unit, unit))
        diag_fail(cutter->task, "bad-object", "%s: string is not null terminated",
                  section_label(cutter->task, section));
    for (size_t at = 0; at < size; at += unit) {
        cut_at(cutter, at);
        if (unit == 1)
            at += strlen(data + at);
        else
            while (!is_zero(data + at, unit))
                at += unit;
    }
}

static void cut_entries(Cutter *cutter, const Section *section) {
    if (section->size % section->entsize)
        diag_fail(cutter->task, "bad-object",
                  "%s: SHF_MERGE section size (%" PRIu64
                  ") must be a multiple of sh_entsize (%" PRIu32 ")",
                  section_label(cutter->task, section), section->size, section->entsize);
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
        uint64_t length = range_fits(at, 4, section->size) ? load32(section->data + at) : 1;
        cut_at(cutter, at);
        if (length == 0)
            break;
        if (length < 4 || !range_fits(at + 4, length, section->size))
            diag_fail(task, "bad-eh-frame", "%s: the record is too small or ends past the section",
                      section_place(task, section, at));
        at += 4 + length;
    }
    for (size_t i = 1; i < section->reloc_count; i++)
        if (section_raw_reloc(section, i)->r_offset < section_raw_reloc(section, i - 1)->r_offset)
            diag_fail(task, "bad-eh-frame", "%s: its relocations are not in order of offset",
                      section_label(task, section));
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
        diag_fail(task, "too-large", "%s: a section that is merged must be below 4 GiB",
                  section_label(task, section));
    bool is_merge = section->kind == SECTION_MERGE;
    bool starts_live = is_merge && !(link->config->gc_sections && section->flags & SHF_ALLOC);
    Cutter cutter = {task, .initial = starts_live ? 0 : PIECE_DEAD};
    (is_merge ? cut_entries : cut_frames)(&cutter, section);
    section->piece_count = (uint32_t)cutter.count;
    cut_at(&cutter, section->size);
    section->pieces =
        memcpy(RAW_ARRAY(task, Piece, cutter.count), cutter.pieces, cutter.count * sizeof(Piece));
}

void split_sections(Task *task, Link *link) {
    link_for_sections(task, link, link->section_count * 5 + link->split_bytes / 4, split_section,
                      link);
}
