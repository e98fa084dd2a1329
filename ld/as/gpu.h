// What is particular to the machine: the target, instructions, and the blocks that describe code.
#pragma once

#include "as/state.h"

// From the options.
void choose_target(Assembler *as);
// Fails if there is none; `what` needs it.
const Processor *need_processor(Assembler *as, const char *what);

void index_instructions(Assembler *as);
void assemble_instruction(Assembler *as, Str mnemonic);

// A statement inside .amdhsa_kernel, or inside .amdgpu_info.
void kernel_statement(Assembler *as, Str name);
void info_statement(Assembler *as, Str name);
