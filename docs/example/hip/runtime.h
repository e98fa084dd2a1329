// The little of <hip/hip_runtime.h> that the example needs, so that it builds without ROCm's
// headers.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

struct dim3 {
    unsigned x, y, z;
};

extern "C" {
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
int hipFuncGetAttributes(void *attributes, const void *kernel);
}
