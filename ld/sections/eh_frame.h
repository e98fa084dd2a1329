// Unwind records: those of dropped functions go, and equal CIEs are shared.
#pragma once

#include "model/link.h"

// The relocations of a split .eh_frame that lie in piece `index`, given where those of the piece
// before it end.
size_t eh_frame_relocs_end(const Section *section, size_t index, size_t first);

bool eh_frame_is_cie(const Section *section, size_t index);

// Gives the records that stay their offsets, and .eh_frame and .eh_frame_hdr their sizes.
void merge_frames(Task *task, Link *link);
