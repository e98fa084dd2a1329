// The quick way to list a file's local symbols in .symtab.
#pragma once

#include "model/link.h"

// Whether the range is a whole file whose string table goes into .strtab as it is.
bool copies_names(const Link *link, const FileRange *range);

// Lists the file's locals, with that table at offset `names`. Returns their end.
char *write_copied_locals(const InputFile *file, uint32_t names, bool only_index, char *to);
