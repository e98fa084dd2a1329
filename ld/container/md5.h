// MD5, which the header of a compressed bundle calls for.
#pragma once

#include "base/str.h"

// In memory, these are the 16 bytes of the digest.
typedef struct {
    uint32_t words[4];
} Md5;

Md5 md5_of(Str bytes);
