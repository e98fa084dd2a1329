// Tells inputs apart by their contents; names mean nothing here.
#pragma once

#include "model/file.h"

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_ELF,
    FORMAT_ARCHIVE,
    FORMAT_BITCODE,
    FORMAT_BUNDLE,
    FORMAT_TEXT,
} Format;

Format format_of(Str bytes);

// Reads the ELF header: sets the file's kind and target, or fails if it is not for AMDGPU.
void format_identify_elf(Task *task, InputFile *file);
