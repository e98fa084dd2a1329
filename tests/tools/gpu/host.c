// host KERNEL: runs a test kernel on the host, with a thread for each lane. It reads the 64 words
// of `in` from standard input, and writes those of `out`.
#include "kernel.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { LANES = 8 };

u32 supplied[64];
_Thread_local u32 host_lane;
static u32 out[64];
static pthread_barrier_t barrier;
static void (*kernel)(u32 *out, const u32 *in);

void host_barrier(void) {
    pthread_barrier_wait(&barrier);
}

static void *run_lane(void *number) {
    host_lane = *(u32 *)number;
    kernel(out, supplied);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 2 || fread(supplied, sizeof supplied, 1, stdin) != 1 ||
        !(kernel = dlsym(RTLD_DEFAULT, argv[1])))
        return 2;
    pthread_t threads[LANES];
    u32 numbers[LANES];
    pthread_barrier_init(&barrier, NULL, LANES);
    for (u32 i = 0; i < LANES; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, run_lane, &numbers[i]);
    }
    for (u32 i = 0; i < LANES; i++)
        pthread_join(threads[i], NULL);
    return fwrite(out, sizeof out, 1, stdout) != 1;
}
