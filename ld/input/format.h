// Reads the ELF header of an input.
#pragma once

#include "container/format.h"
#include "model/file.h"

// Sets the file's kind and target, or fails if it is not for AMDGPU.
void format_identify_elf(Task *task, InputFile *file);

// Reports the error for an ELF file that is for another machine.
void format_report_machine(Task *task, const InputFile *file);
