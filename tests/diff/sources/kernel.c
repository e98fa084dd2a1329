// Calls, data of each kind, pointers between files, strings and constructors.
int scale(int value);
extern int bias __attribute__((visibility("default")));
extern const char *const names[];
__attribute__((weak)) int limit = 10;
static int (*volatile hook)(int) = scale;
static volatile int ready;

__attribute__((constructor(200))) static void prepare(void) {
    ready = 1;
}

__attribute__((amdgpu_kernel, visibility("protected"))) void run(int *out, const char **label) {
    *label = *out > limit ? "too large" : names[*out];
    *out = scale(*out) + hook(bias) + ready;
}
