// Occupancy is the number of a kernel's waves that fit on one SIMD at once. More waves hide more
// memory latency. Registers and LDS are shared out among them, so the scarcest one decides.
#pragma once

#include "amdgpu/gpu.h"

typedef enum { LIMIT_HARDWARE, LIMIT_VGPRS, LIMIT_SGPRS, LIMIT_LDS, LIMIT_COUNT } Limit;

typedef struct {
    unsigned wave_size;
    uint64_t vgprs, sgprs;          // As the descriptor asks for them.
    unsigned simds;                 // How many SIMDs one work-group is spread over.
    unsigned waves_by[LIMIT_COUNT]; // How many would fit if only that resource counted.
    Limit limit;                    // The one that allows the fewest.
} Occupancy;

// For work-groups of the kernel's largest size, with no dynamic LDS. The processor must be known.
Occupancy occupancy_of(const Link *link, const Kernel *kernel);
