// The relocations and groups that -r and --emit-relocs keep.
#pragma once

#include "model/link.h"

// Marks, in each file's output_indices, the symbols that .symtab must list for their sake.
void emit_mark_symbols(Task *task, Link *link);

// The relocations of an output section's members, or null if there are none.
Synthetic *emit_relocations_of(Task *task, Link *link, const OutputSection *output);

// A group's section under -r, or null if none of its members is left. After the members' output
// sections have their `relocations`.
Synthetic *emit_group(Task *task, Link *link, const InputFile *file, const Group *group);
// Its sh_info, once .symtab is numbered.
void emit_sign_group(Synthetic *made);
