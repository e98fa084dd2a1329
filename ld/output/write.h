// The passes that make the output's bytes.
#pragma once

#include "model/link.h"

// Relocates and compresses debug sections, which changes their sizes. Before file offsets.
void compress_debug(Task *task, Link *link);

// Sets `image`, or `file`, which is not yet at its path.
void write_image(Task *task, Link *link);

// Whether one of the linker's sections, which may be null, has bytes in the output.
bool synthetic_is_in_file(const Link *link, const Synthetic *made);
// Overwrites bytes of what write_image has made.
void patch_image(Task *task, const Link *link, uint64_t offset, Str bytes);

// Fills in a build id that is a hash of the output.
void write_build_id(Task *task, Link *link);

// Saves the reports and, last, puts the output in place.
void commit_output(Task *task, Link *link);
