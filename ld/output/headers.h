// The headers at the start and the end of an ELF file.
#pragma once

#include "model/link.h"

// The ELF header and the program headers.
Str headers_of_file(Task *task, const Link *link);
Str headers_of_sections(Task *task, const Link *link);
