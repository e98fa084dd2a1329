// CREL, LLVM's compact encoding of relocations.
#pragma once

#include "model/section.h"

// Gives `section` the relocations of the SHT_CREL section `index`, expanded to REL or RELA records.
void crel_attach(Task *task, const InputFile *file, uint32_t index, Section *section);
