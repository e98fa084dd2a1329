// starve-link ARGUMENT...: links real files to "out" again and again, failing the Nth allocation
// for every N: first those of the hook, then, without a sanitizer, all calls of malloc.
#include "amdgpu-ld/ld.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_size_t allocations, fail_at;
static atomic_long live_blocks;

static void require(bool holds, const char *promise) {
    if (holds)
        return;
    fprintf(stderr, "after allocation %zu failed, it is not true that %s\n", (size_t)fail_at,
            promise);
    exit(1);
}

static bool is_refused(void) {
    return ++allocations == fail_at;
}

static void *allocate(void *user, size_t size) {
    (void)user;
    if (is_refused())
        return NULL;
    live_blocks++;
    return malloc(size);
}

static void release(void *user, void *block) {
    (void)user;
    live_blocks--;
    free(block);
}

static bool starves_malloc, is_linking;

#ifdef STARVE_MALLOC
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static bool is_malloc_refused(void) {
    if (!starves_malloc || !is_linking || !is_refused())
        return false;
    errno = ENOMEM;
    return true;
}

__attribute__((visibility("default"))) void *malloc(size_t size) {
    return is_malloc_refused() ? NULL : __libc_malloc(size);
}

__attribute__((visibility("default"))) void *calloc(size_t count, size_t size) {
    return is_malloc_refused() ? NULL : __libc_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
#endif

static size_t count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    size_t count = 0;
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}

// Inputs, and outputs that have no name yet.
static size_t count_mapped_files(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    size_t found = 0;
    while (fgets(line, sizeof line, maps))
        found += strstr(line, ".o\n") || strstr(line, "(deleted)");
    fclose(maps);
    return found;
}

static uint64_t digest_output(void) {
    FILE *file = fopen("out", "rb");
    require(file, "there is an output");
    static char block[1 << 16];
    uint64_t digest = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        digest = XXH3_64bits_withSeed(block, size, digest);
    fclose(file);
    return digest;
}

static uint64_t write_old_output(void) {
    FILE *file = fopen("out", "wb");
    require(file && fputs("old", file) >= 0 && fclose(file) == 0, "the old output can be written");
    return digest_output();
}

static amdgpu_ld_status link_with(amdgpu_ld *ld, int argc, char **argv) {
    is_linking = true;
    amdgpu_ld_add_args(ld, (size_t)argc - 1, (const char *const *)argv + 1);
    amdgpu_ld_add_args(ld, 1, (const char *[]){"--output=out"});
    amdgpu_ld_status status = amdgpu_ld_link(ld);
    is_linking = false;
    return status;
}

static void starve(int argc, char **argv, const amdgpu_ld_hooks *hooks) {
    size_t mappings = count_mapped_files();
    fail_at = 0;
    amdgpu_ld *ld = amdgpu_ld_new(NULL);
    require(link_with(ld, argc, argv) == AMDGPU_LD_OK, "the link works");
    amdgpu_ld_free(ld);
    uint64_t expected = digest_output();
    size_t files = count_entries("."), descriptors = count_entries("/proc/self/fd");
    for (bool was_refused = true; was_refused;) {
        uint64_t old = write_old_output();
        allocations = 0;
        fail_at++;
        ld = amdgpu_ld_new(hooks);
        amdgpu_ld_status status = link_with(ld, argc, argv);
        was_refused = allocations >= fail_at;
        // qsort and pthread_create can do without their memory.
        bool may_succeed = !was_refused || starves_malloc;
        require(status == AMDGPU_LD_OK ? may_succeed : status == AMDGPU_LD_NO_MEMORY && was_refused,
                "the status is NO_MEMORY");
        require(digest_output() == (status == AMDGPU_LD_OK ? expected : old),
                "the output is whole");
        require(count_entries(".") == files, "no file is left");
        require(count_entries("/proc/self/fd") == descriptors, "no descriptor is left");
        require(count_mapped_files() == mappings, "no mapping is left");
        allocations = fail_at;
        amdgpu_ld_reset(ld);
        require(!ld || (link_with(ld, argc, argv) == AMDGPU_LD_OK && digest_output() == expected),
                "the handle links again");
        amdgpu_ld_free(ld);
        require(live_blocks == 0, "all memory is given back");
    }
    require(fail_at > 50, "each allocation has its own block");
}

int main(int argc, char **argv) {
    starve(argc, argv,
           &(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), .alloc = allocate, .release = release});
#ifdef STARVE_MALLOC
    starves_malloc = true;
    starve(argc, argv, NULL);
#endif
    return 0;
}
