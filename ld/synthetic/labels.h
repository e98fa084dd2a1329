// The quick way to list a file's local symbols in .symtab.
#pragma once

#include "model/link.h"

// Whether the run is a whole file whose string table goes into .strtab as it is.
bool labels_keep_table(const Link *link, const Run *run);

// Lists the file's label_count locals, with that table at offset `names`. Returns their end.
char *labels_write(const InputFile *file, uint32_t names, bool only_index, char *to);
