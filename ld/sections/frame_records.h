// Reads the records of a split .eh_frame. Each starts with its length, where 0 ends the section,
// and goes on with an id: 0 in a CIE, and in an FDE the distance back to its CIE.
#pragma once

#include "model/section.h"

static inline bool frame_is_cie(const Section *section, size_t index) {
    const char *record = section_piece_bytes(section, &section->pieces[index]).data;
    return load32(record) != 0 && load32(record + 4) == 0;
}

static inline bool frame_is_fde(const Section *section, size_t index) {
    const char *record = section_piece_bytes(section, &section->pieces[index]).data;
    return load32(record) != 0 && load32(record + 4) != 0;
}

// Where the relocations that lie in piece `index` end, given where they start.
static inline size_t frame_relocs_end(const Section *section, size_t index, size_t first) {
    while (first < section->reloc_count &&
           section_raw_reloc(section, first)->r_offset < section->pieces[index + 1].offset)
        first++;
    return first;
}
