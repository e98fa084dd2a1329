// The quick way to list a file's local symbols in .symtab.
#pragma once

#include "model/link.h"

// Whether the range is a whole file whose string table goes into .strtab as it is.
bool labels_keep_table(const Link *link, const FileRange *range);

// Lists the file's listable_locals locals, with that table at offset `names`. Returns their end.
char *labels_write(const InputFile *file, uint32_t names, bool only_index, char *to);
