// What kernel.c needs, and a little that it does not.
__attribute__((visibility("default"))) int bias = 3;
int limit = 2;
const char *const names[] = {"zero", "large", "too large"};
static int counts[64];
int *last_count = &counts[63];

int scale(int value) {
    return value * ++counts[value & 63] + limit;
}

const char *unused(void) {
    return *last_count ? "never" : "zero";
}
