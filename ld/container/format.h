// Tells files apart by their first bytes. Their names mean nothing.
#pragma once

#include "base/str.h"

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_ELF,      // For AMDGPU, or too short to tell.
    FORMAT_HOST_ELF, // For any other machine.
    FORMAT_ARCHIVE,
    FORMAT_BITCODE,
    FORMAT_BUNDLE, // Plain or compressed.
    FORMAT_OFFLOAD_BINARY,
    FORMAT_TEXT,
} Format;

Format format_of(Str bytes);

// Whether container_read takes it.
static inline bool format_is_container(Format format) {
    return format == FORMAT_BUNDLE || format == FORMAT_OFFLOAD_BINARY || format == FORMAT_HOST_ELF;
}
