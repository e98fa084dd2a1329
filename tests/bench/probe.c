// The measuring half of scripts/bench.
//
//     bench-probe run COMMAND...        prints wall ms and peak MB of the command
//     bench-probe library OBJECT COUNT [memory|prepared ARCHIVE]
//                                       prints us per link, and MB after 1% and after all links
//
// A child's peak memory starts from its parent's, so the parent must be as small as this.
#include "amdgpu-ld/ld.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static double child_peak_mb(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static double resident_mb(void) {
    char line[128] = "0 0";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        exit(1);
    fclose(file);
    return strtod(strchr(line, ' '), NULL) * getpagesize() / 1e6;
}

static int run(char **command) {
    pid_t child;
    int status;
    // mold leaves the end of its work to a process that outlives it, whose memory counts too.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    double start = now_ms();
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) != child)
        return 1;
    double wall_ms = now_ms() - start;
    while (wait(NULL) > 0)
        continue;
    printf("%f %f\n", wall_ms, child_peak_mb());
    return status != 0;
}

typedef struct {
    const void *data;
    size_t size;
} Contents;

static Contents read_whole(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        exit(1);
    size_t size = (size_t)ftell(file);
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    fclose(file);
    if (data == MAP_FAILED)
        exit(1);
    return (Contents){data, size};
}

// `library` is null, or how to add an archive and then its path.
static int link_many_times(const char *path, long count, char **library) {
    Contents object = read_whole(path), archive = {0};
    amdgpu_ld_input *prepared = NULL;
    if (library && strcmp(library[0], "memory") == 0)
        archive = read_whole(library[1]);
    else if (library && amdgpu_ld_prepare_path(NULL, library[1], &prepared) != AMDGPU_LD_OK)
        return 1;

    amdgpu_ld *ld = amdgpu_ld_new(NULL);
    double early_mb = resident_mb(), start = now_ms();
    for (long i = 0; i < count; i++) {
        const void *image;
        size_t size;
        amdgpu_ld_add_args(ld, 1, (const char *[]){"-shared"});
        amdgpu_ld_add_memory(ld, "kernel.o", object.data, object.size);
        if (prepared)
            amdgpu_ld_add_prepared(ld, prepared);
        if (archive.data)
            amdgpu_ld_add_memory(ld, "library.a", archive.data, archive.size);
        if (amdgpu_ld_link_to_memory(ld, &image, &size) != AMDGPU_LD_OK)
            return 1;
        amdgpu_ld_reset(ld);
        if (i == count / 100)
            early_mb = resident_mb();
    }
    double microseconds = (now_ms() - start) * 1e3 / (double)count;
    printf("%f %f %f\n", microseconds, early_mb, resident_mb());
    amdgpu_ld_free(ld);
    amdgpu_ld_input_free(prepared);
    return 0;
}

int main(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[1], "run") == 0)
        return run(argv + 2);
    if ((argc == 4 || argc == 6) && strcmp(argv[1], "library") == 0)
        return link_many_times(argv[2], strtol(argv[3], NULL, 10), argc == 6 ? argv + 4 : NULL);
    fputs("usage: bench-probe run COMMAND... | library OBJECT COUNT [HOW ARCHIVE]\n", stderr);
    return 2;
}
