// Dynamic relocations.
#pragma once

#include "model/link.h"

// Sizes .rela.dyn and .relr.dyn from the lists of words.
void size_dynamic_relocations(Task *task, Link *link);

// How many records at the start of .rela.dyn are R_AMDGPU_RELATIVE64.
size_t dynrel_relative_count(const Link *link);
