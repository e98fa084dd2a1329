// .symtab and .strtab.
#pragma once

#include "model/link.h"

// Sizes both, and .symtab_shndx if there is one. When relocations are kept, also sets the files'
// output_indices and the output sections' symbol_index.
void size_symbol_table(Task *task, Link *link);
