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
// The group's signature if no symbol that .symtab has chosen bears that name, else null. This
// happens when the symbol lay in the group's own section, or in one that was dropped. .symtab then
// adds one, as the symbol of the group's output section.
const char *emit_missing_signature(const Synthetic *made);
// Sets the group's sh_info, once .symtab is numbered.
void emit_sign_group(Synthetic *made);
