// The kernel `gain` multiplies each sample by factor(), which is in factor.c.
int factor(unsigned lane);

__attribute__((amdgpu_kernel, visibility("protected"))) void gain(int *samples) {
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    samples[lane] *= factor(lane);
}
