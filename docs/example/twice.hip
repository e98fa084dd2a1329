// A HIP kernel that needs none of ROCm's headers.
extern "C" __attribute__((global)) void twice(int *samples) {
    samples[__builtin_amdgcn_workitem_id_x()] *= 2;
}
