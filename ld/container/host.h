// Device code in the host's objects, programs and libraries.
#pragma once

#include "container/reader.h"

#define HIP_FATBIN_SYMBOL "__hip_fatbin"
#define HIP_HANDLE_SYMBOL "__hip_gpubin_handle"

// Adds the packages of the reader's file, and what it expects from the device link.
void host_read(const Reader *reader);
