// Most relocations of a large link are offsets into a section, in rows against one section symbol
// and often to one string after the next. A row's target is looked up and checked once.
#include "sections/debug_offsets.h"

// What the records of one row refer to.
typedef struct {
    const Section *section;
    uint64_t base;
    bool is_dropped;
} Row;

// In range and location lists, 0 would end the list early.
uint64_t debug_tombstone(const Section *section) {
    if (text_equal(section->name, ".debug_loc") || text_equal(section->name, ".debug_ranges"))
        return 1;
    return text_equal(section->name, ".debug_names") ? UINT64_MAX : 0;
}

// The size of a field that holds an address just as it is; 0 for any other type.
static unsigned plain_width(uint32_t type) {
    const amdgpu_reloc *row = amdgpu_reloc_by_type(type);
    bool is_plain = row && row->form == AMDGPU_RELOC_ABS && !row->shift && !row->bias &&
                    row->check != AMDGPU_RELOC_SIGNED && row->bytes >= sizeof(uint32_t);
    return is_plain ? row->bytes : 0;
}

// Returns false unless a field of `width` bytes takes every address in the target.
static bool find_row(const InputFile *file, uint32_t symbol, unsigned width, Row *row) {
    if (symbol >= file->first_global)
        return false;
    Referent referent = referent_of(file, symbol);
    const Section *target = referent.section;
    if (!referent.is_section || !target || referent.value ||
        section_state(target) == SECTION_FOLDED)
        return false;
    *row = (Row){target, .is_dropped = !section_is_live(target)};
    if (row->is_dropped)
        return true;
    const Section *placed = section_placed(target);
    row->base = section_address(placed, 0);
    return range_fits(row->base, placed->size, width == sizeof(uint32_t) ? UINT32_MAX : INT64_MAX);
}

static inline void store_field(char *to, unsigned width, uint64_t value) {
    if (width == sizeof(uint32_t))
        store32(to, (uint32_t)value);
    else
        store64(to, value);
}

size_t debug_apply_offsets(const SectionRange *range, size_t index, uint64_t tombstone, char *to) {
    enum { FETCH_AHEAD = 64 };
    const InputFile *file = range->section->file;
    const ElfReloc *records = section_raw_reloc(range->section, 0);
    uint64_t start = range->start, size = range->end - start;
    size_t end = range->end_reloc;
    while (index < end) {
        uint32_t symbol = records[index].r_symbol, type = records[index].r_type;
        unsigned width = plain_width(type);
        Row row;
        if (!width || width > size || !find_row(file, symbol, width, &row))
            break;
        const Piece *piece = row.is_dropped ? NULL : row.section->pieces;
        // The end of a section is an address too, but it lies in no piece.
        uint64_t limit = row.section->size + !row.section->pieces;
        do {
            prefetch(&records[min_u64(index + FETCH_AHEAD, end)]);
            uint64_t field = records[index].r_offset - start;
            uint64_t inside = (uint64_t)records[index].r_addend;
            if (field > size - width || inside >= limit)
                return index;
            if (piece) {
                piece =
                    piece[1].offset == inside ? piece + 1 : section_piece_at(row.section, inside);
                if (piece->output_offset == PIECE_DEAD)
                    return index;
                inside = inside - piece->offset + piece->output_offset;
            }
            store_field(to + field, width, row.is_dropped ? tombstone : row.base + inside);
            index++;
        } while (index < end && records[index].r_symbol == symbol && records[index].r_type == type);
    }
    return index;
}
