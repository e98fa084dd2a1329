// Applies the commonest relocations of debug sections, which are most relocations of a large link.
//
// Nearly all of them store the address of a section symbol plus an addend, in 32 or 64 bits. Each
// debug section of a file names the same few symbols, and is written at another time. So those
// symbols' addresses are worked out once, into a small table for each file.
#include "output/debug_relocs.h"

enum { BYTES_AHEAD = 1536 };

// Entries of the table that are no addresses.
static const uint64_t target_dropped = UINT64_MAX - 2;
static const uint64_t target_merged = UINT64_MAX - 1; // The addend picks a piece.
static const uint64_t target_other = UINT64_MAX;      // Left to the general code.

static uint64_t target_entry(const InputFile *file, uint32_t index) {
    Referent referent = referent_of(file, index);
    const Section *section = referent.section;
    if (!referent.is_section || !section || referent.value ||
        section_state(section) == SECTION_FOLDED)
        return target_other;
    if (!section_is_live(section))
        return target_dropped;
    if (section->pieces)
        return target_merged;
    uint64_t address = section_address(section, 0);
    return address < target_dropped ? address : target_other;
}

static void locate_in_file(Task *task, void *arg, size_t item) {
    InputFile *file = ((const Link *)arg)->objects.items[item];
    size_t count = file->section_count;
    while (count && !(file->sections[count - 1].is_debug && file->sections[count - 1].reloc_count))
        count--;
    if (count == 0)
        return;
    file->debug_targets = RAW_ARRAY(task, uint64_t, file->first_global);
    for (uint32_t i = 0; i < file->first_global; i++)
        file->debug_targets[i] = target_entry(file, i);
}

void locate_debug_targets(Task *task, Link *link) {
    bool has_debug = link->debug_sections.count;
    VEC_EACH (output, link->layout.sections)
        has_debug |= text_after((*output)->name, ".debug") != NULL;
    if (has_debug)
        parallel_for(task, link->objects.count, link->section_count * 30, locate_in_file, link);
}

// Where the fields of a range lie.
typedef struct {
    char *to;
    uint64_t start, size;
} Fields;

// Returns false if the field is not all inside the range, or the value does not fit it.
static inline bool store_field(Fields fields, const ElfReloc *record, size_t width,
                               uint64_t value) {
    prefetch((const void *)((uintptr_t)record + BYTES_AHEAD));
    uint64_t at = record->r_offset - fields.start;
    if (at > fields.size - width || (width < sizeof value && value > UINT32_MAX))
        return false;
    memcpy(fields.to + at, &value, width);
    return true;
}

static inline bool is_alike(const ElfReloc *record, const ElfReloc *end, uint64_t info) {
    return record < end && load64(&record->r_type) == info;
}

// Each of the next two applies a run of records with one type and symbol, and returns its end.
// With a `mask` of 0, all get the value `target`.
static inline const ElfReloc *apply_plain(Fields fields, const ElfReloc *record,
                                          const ElfReloc *end, size_t width, uint64_t target,
                                          uint64_t mask) {
    uint64_t info = load64(&record->r_type);
    while (is_alike(record, end, info) &&
           store_field(fields, record, width, target + ((uint64_t)record->r_addend & mask)))
        record++;
    return record;
}

// For one merged section: by an offset shifted right, the last piece that starts there.
typedef struct {
    const Section *section; // Null until the rest is set.
    unsigned shift;
    uint16_t pieces[4096];
} PieceHints;

static void make_hints(PieceHints *hints, const Section *section) {
    hints->section = section;
    for (hints->shift = 1; section->size >> hints->shift >= COUNT(hints->pieces);)
        hints->shift++;
    unsigned shift = hints->shift;
    memset(hints->pieces, 0, ((section->size >> shift) + 1) * sizeof *hints->pieces);
    for (uint32_t i = 0; i < section->piece_count; i++)
        hints->pieces[section->pieces[i].offset >> shift] = (uint16_t)i;
}

// A table of string offsets names one piece after the other. DWARF without such a table names them
// in no order, and about as often as there are pieces, so it pays to make hints for one section.
static inline const Piece *find_piece(PieceHints *hints, const Section *section, uint64_t offset,
                                      size_t records_left) {
    if (!hints->section && section->piece_count <= min_u64(2 * records_left, COUNT(hints->pieces)))
        make_hints(hints, section);
    const Piece *piece = section->pieces;
    if (hints->section == section)
        piece += hints->pieces[offset >> hints->shift];
    return piece->offset == offset ? piece : section_piece_at(section, offset);
}

static const ElfReloc *apply_merged(Fields fields, const ElfReloc *record, const ElfReloc *end,
                                    const Section *section, PieceHints *hints) {
    const uint64_t info = load64(&record->r_type), size = section->size;
    const uint64_t address = section_address(section->parent, 0);
    for (const Piece *piece = section->pieces; is_alike(record, end, info); record++, piece++) {
        uint64_t offset = (uint64_t)record->r_addend;
        if (offset >= size)
            break;
        if (piece->offset != offset)
            piece = find_piece(hints, section, offset, (size_t)(end - record));
        if (piece->output_offset == PIECE_DEAD ||
            !store_field(fields, record, sizeof(uint32_t),
                         address + piece->output_offset + (offset - piece->offset)))
            break;
    }
    return record;
}

void debug_apply_relocs(Task *task, const Link *link, const SectionRange *range, char *to) {
    const InputFile *file = range->section->file;
    const ElfReloc *records = section_raw_reloc(range->section, 0);
    const Fields fields = {to, range->start, range->end - range->start};
    const size_t target_count = fields.size < sizeof(uint64_t) ? 0 : file->first_global;
    OptionalNumber tombstone = {0};
    PieceHints hints;
    hints.section = NULL;
    for (const ElfReloc *record = records + range->first_reloc, *end = records + range->end_reloc,
                        *next;
         record < end; record = next) {
        uint32_t type = record->r_type, symbol = record->r_symbol;
        uint64_t target = symbol < target_count ? file->debug_targets[symbol] : target_other;
        uint64_t mask = UINT64_MAX;
        bool is_plain = target <= target_dropped;
        if (target == target_dropped) {
            if (!tombstone.is_set)
                tombstone = relocate_tombstone(link, range->section);
            target = type == R_AMDGPU_ABS32 ? (uint32_t)tombstone.value : tombstone.value;
            mask = 0;
        }
        next = record;
        if (is_plain && type == R_AMDGPU_ABS64)
            next = apply_plain(fields, record, end, sizeof(uint64_t), target, mask);
        else if (is_plain && type == R_AMDGPU_ABS32)
            next = apply_plain(fields, record, end, sizeof(uint32_t), target, mask);
        else if (target == target_merged && type == R_AMDGPU_ABS32)
            next = apply_merged(fields, record, end, file_symbol_section(file, symbol), &hints);
        if (next == record) {
            size_t index = (size_t)(next++ - records);
            relocate_records(task, link, range, index, index + 1, to);
        }
    }
}
