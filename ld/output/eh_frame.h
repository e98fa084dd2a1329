// Unwind records: those of dropped functions go, and equal CIEs are shared.
#pragma once

#include "model/link.h"

// Gives the records that stay their offsets, and .eh_frame and .eh_frame_hdr their sizes.
void merge_frames(Task *task, Link *link);
