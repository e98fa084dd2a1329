// Directives. Each parses its operands, and gets the number that its row gives it.
#pragma once

#include "as/state.h"

typedef void DirectiveFn(Assembler *as, int variant);

void index_directives(Assembler *as);
// False if there is no directive of that name.
bool run_directive(Assembler *as, Str name);
// Whether it only chooses the text to read, and so may stand inside any block.
bool is_control_directive(const Assembler *as, Str name);

// symbols.c
DirectiveFn directive_set, directive_binding, directive_visibility, directive_type, directive_size,
    directive_common, directive_file, directive_addrsig;

// sections.c
enum { KNOWN_TEXT, KNOWN_RODATA, KNOWN_DATA, KNOWN_BSS };
DirectiveFn directive_section, directive_known_section, directive_pop_section, directive_previous;

// data.c
DirectiveFn directive_integers, directive_floats, directive_strings, directive_leb, directive_fill,
    directive_space, directive_org, directive_balign, directive_p2align, directive_incbin,
    directive_ident, directive_reloc;

// control.c
enum { IF_NE, IF_EQ, IF_LT, IF_LE, IF_GT, IF_GE, IF_DEF, IF_NDEF, IF_B, IF_NB, IF_C, IF_NC };
DirectiveFn directive_if, directive_else, directive_endif, directive_include, directive_message,
    directive_end;

// repeat.c
DirectiveFn directive_rept, directive_irp, directive_macro, directive_stray_end;

// target.c, kernel.c, metadata.c, info.c
DirectiveFn directive_target, directive_code_object_version, directive_kernel, directive_metadata,
    directive_info;
