// The errors for names that are defined twice.
#pragma once

#include "model/link.h"

// Reports those that resolution has met. It runs after merge_targets: two builds of one source for
// different processors define every name twice, and the clash of targets is then the real cause.
void report_duplicates(Task *task, Link *link);

// The same, earlier, if there is bitcode: LLVM must not be given two definitions.
void report_bitcode_duplicates(Task *task, Link *link);

// Adds a note to the latest message that says where symbol `index` of `file` is defined.
void duplicates_note_definition(Task *task, const InputFile *file, uint32_t index);
