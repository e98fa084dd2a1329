#include <stdio.h>

int has_amplify(void);

int main(void) {
    puts(has_amplify() ? "HIP has the kernel" : "HIP cannot find the kernel");
}
