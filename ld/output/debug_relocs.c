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

// The merged section that the last record named, and the piece in it.
typedef struct {
    const Section *section;
    uint32_t symbol;
    uint64_t address;
    const Piece *piece;
} LastPiece;

// Turns an offset in a merged section into an address, or returns false if it has none.
static inline bool find_piece(LastPiece *last, const InputFile *file, uint32_t symbol,
                              uint64_t *value) {
    if (!last->section || symbol != last->symbol) {
        const Section *section = file_symbol_section(file, symbol);
        *last = (LastPiece){section, symbol, section_address(section->parent, 0), section->pieces};
    }
    if (*value >= last->section->size)
        return false;
    // A table of string offsets names one piece after the other.
    const Piece *piece = last->piece =
        last->piece[1].offset == *value ? last->piece + 1 : section_piece_at(last->section, *value);
    *value += last->address + piece->output_offset - piece->offset;
    return piece->output_offset != PIECE_DEAD;
}

size_t debug_apply_relocs(const Link *link, const SectionRange *range, size_t index, char *to) {
    const InputFile *file = range->section->file;
    const ElfReloc *records = section_raw_reloc(range->section, 0), *record = records + index;
    const uint64_t *targets = file->debug_targets;
    const uint32_t target_count = file->first_global;
    const uint64_t start = range->start, size = range->end - start;
    LastPiece last = {0};
    OptionalNumber tombstone = {0};
    if (size < sizeof(uint64_t))
        return index;
    for (const ElfReloc *end = records + range->end_reloc; record < end; record++) {
        prefetch((const void *)((uintptr_t)record + BYTES_AHEAD));
        uint64_t field = record->r_offset - start, value = (uint64_t)record->r_addend;
        uint32_t type = record->r_type, symbol = record->r_symbol;
        if (symbol >= target_count || field > size - sizeof(uint32_t))
            break;
        uint64_t target = targets[symbol];
        if (target < target_dropped) {
            value += target;
        } else if (target == target_dropped) {
            if (!tombstone.is_set)
                tombstone = relocate_tombstone(link, range->section);
            value = type == R_AMDGPU_ABS32 ? (uint32_t)tombstone.value : tombstone.value;
        } else if (target == target_other || !find_piece(&last, file, symbol, &value)) {
            break;
        }
        if (type == R_AMDGPU_ABS32 && value <= UINT32_MAX)
            store32(to + field, (uint32_t)value);
        else if (type == R_AMDGPU_ABS64 && field <= size - sizeof(uint64_t))
            store64(to + field, value);
        else
            break;
    }
    return (size_t)(record - records);
}
