// What an ELF header says about the machine that its code is for.
#pragma once

#include <stdint.h>

typedef struct {
    uint8_t os_abi;
    uint8_t abi_version;
    uint32_t flags;
} Target;
