#include "runtime.h"

__device__ float gain(float sample); // In another unit.

extern "C" __global__ void amplify(float *samples) {
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    samples[lane] = gain(samples[lane]);
}

// Asks HIP about the kernel, which makes it load the device code.
extern "C" int has_amplify() {
    long attributes[32];
    return hipFuncGetAttributes(attributes, (const void *)amplify) == 0;
}
