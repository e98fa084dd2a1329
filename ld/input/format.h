// Reads the ELF header of an input.
#pragma once

#include "container/format.h"
#include "model/file.h"

// Reads the ELF header: sets the file's target and returns e_type, or fails if it is not for
// AMDGPU.
unsigned format_identify_machine(Task *task, InputFile *file);

// The same for a file that is to be linked, whose kind it sets too.
void format_identify_elf(Task *task, InputFile *file);

// Reports the error for an ELF file that is for another machine.
void format_report_machine(Task *task, const InputFile *file);
