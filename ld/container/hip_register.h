// The x86-64 code that registers a bundle for the units of clang's new offload driver.
#pragma once

#include "base/str.h"

// The sections of the host object, numbered as in its section table.
typedef enum {
    HOST_NO_SECTION,
    HOST_BUNDLE,
    HOST_HANDLE,
    HOST_STACK_NOTE,
    HOST_SYMBOLS,
    HOST_NAMES,
    // The rest are there only for units of the new driver.
    HOST_CODE,
    HOST_CODE_RELOCS,
    HOST_WRAPPER,
    HOST_WRAPPER_RELOCS,
    HOST_ENTRIES,
    HOST_ENTRIES_RELOCS,
    HOST_CONSTRUCTOR,
    HOST_CONSTRUCTOR_RELOCS,
    HOST_SECTION_END,
} HostSectionId;

// If it refers to a section or a function, `bytes` lacks the final 4, which are the distance to it.
typedef struct {
    Str bytes;
    HostSectionId section;
    const char *callee;
} HostInstruction;

// Ends with an instruction of no bytes.
const HostInstruction *hip_register_code(void);
