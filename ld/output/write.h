// The passes that make the output's bytes.
#pragma once

#include "model/link.h"

// Relocates and compresses debug sections, which changes their sizes. Before file offsets.
void compress_debug(Task *task, Link *link);

// Sets `image`, or `file`, which is not yet at its path.
void write_image(Task *task, Link *link);

// Saves the reports and, last, puts the output in place.
void commit_output(Task *task, Link *link);
