// How many waves of a kernel fit on a SIMD at once.
#pragma once

#include "amdgpu/gpu.h"

typedef enum { LIMIT_HARDWARE, LIMIT_VGPRS, LIMIT_SGPRS, LIMIT_LDS, LIMIT_COUNT } Limit;

typedef struct {
    unsigned wave_size;
    uint64_t vgprs, sgprs; // As the descriptor allocates them. There is no SGPR figure from gfx10.
    unsigned simds;        // Those that share a work-group.
    unsigned waves_by[LIMIT_COUNT];
    Limit limit; // The tightest.
} Occupancy;

// For work-groups of the kernel's largest size, with no dynamic LDS.
Occupancy occupancy_of(const Processor *processor, const Kernel *kernel);
