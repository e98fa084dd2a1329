#include "runtime.h"

__device__ float gain(float sample) {
    return 2 * sample;
}
