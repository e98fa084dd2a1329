// LLVM's offload binaries, in which clang's new offload driver wraps device code.
#pragma once

#include "container/reader.h"

// Adds the AMDGPU images of the offload binary with which `bytes` starts, and returns its size.
uint64_t offload_binary_read(const Reader *reader, Str bytes, ImageVec *images);
