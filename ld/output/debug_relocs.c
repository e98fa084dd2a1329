// Applies the commonest relocations of debug sections, which are most relocations of a large link.
//
// Nearly all of them store the address of a section symbol plus an addend, in 32 or 64 bits. Each
// debug section of a file names the same few symbols, and is written at another time. So those
// symbols' addresses are worked out once, into a small table for each file.
#include "output/debug_relocs.h"

enum { RECORDS_AHEAD = 64 };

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

size_t debug_apply_relocs(const Link *link, const SectionRange *range, size_t index, char *to) {
    const InputFile *file = range->section->file;
    const ElfReloc *records = section_raw_reloc(range->section, 0);
    const uint64_t *targets = file->debug_targets;
    const uint32_t target_count = file->first_global;
    const uint64_t start = range->start, size = range->end - start;
    const Section *merged = NULL; // The last such target.
    uint32_t merged_symbol = 0;
    uint64_t merged_address = 0;
    const Piece *piece = NULL;
    OptionalNumber tombstone = {0};
    for (size_t end = range->end_reloc; index < end; index++) {
        prefetch(&records[min_u64(index + RECORDS_AHEAD, end)]);
        ElfReloc record = records[index];
        uint64_t field = record.r_offset - start, value = (uint64_t)record.r_addend;
        unsigned bits =
            32U * (record.r_type == R_AMDGPU_ABS32) + 64U * (record.r_type == R_AMDGPU_ABS64);
        if (!bits || record.r_symbol >= target_count || !range_fits(field, bits / 8, size))
            break;
        uint64_t target = targets[record.r_symbol], largest = UINT64_MAX >> (64 - bits);
        if (target < target_dropped) {
            value += target;
        } else if (target == target_merged) {
            if (!merged || record.r_symbol != merged_symbol) {
                merged_symbol = record.r_symbol;
                merged = file_symbol_section(file, merged_symbol);
                merged_address = section_address(merged->parent, 0);
                piece = merged->pieces;
            }
            if (value >= merged->size)
                break;
            // A table of string offsets names one piece after the other.
            piece = piece[1].offset == value ? piece + 1 : section_piece_at(merged, value);
            if (piece->output_offset == PIECE_DEAD)
                break;
            value = merged_address + piece->output_offset + (value - piece->offset);
        } else if (target == target_dropped) {
            if (!tombstone.is_set)
                tombstone = relocate_tombstone(link, range->section);
            value = tombstone.value & largest;
        } else {
            break;
        }
        if (value > largest)
            break;
        // For a field of 32 bits both stores are the same, which saves a branch on the type.
        store32(to + field, (uint32_t)value);
        store32(to + field + (bits - 32) / 8, (uint32_t)(value >> (bits - 32)));
    }
    return index;
}
