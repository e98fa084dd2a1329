// Fields whose values may not be known yet.
#pragma once

#include "as/state.h"

// Each adds a field to the section, and fills it now or at the end.
void emit_value(Assembler *as, AsSection *section, Operand operand, unsigned size);
void emit_leb(Assembler *as, AsSection *section, Operand operand, FixupKind kind);

// After the text: each fixup becomes a number in its field, or a relocation record.
void resolve_fixups(Assembler *as);

// Writes at least `size` bytes, and at most MAX_LEB_SIZE. Returns how many.
enum { MAX_LEB_SIZE = 10 };
unsigned encode_leb(char *out, uint64_t number, bool is_signed, unsigned size);
