// Linked with the linker's or the assembler's own main, this saves each command that the golden
// tests give as a case in the folder FUZZ_SEEDS.
#include "case.h"

#include "base/file.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *recording;

static void record(const char *path, Str contents) {
    flockfile(recording);
    fprintf(recording, PART_MARK "%s\n", path);
    fwrite(contents.data, 1, min_u64(contents.size, MAX_CASE_SIZE), recording);
    funlockfile(recording);
}

static void save(const char *bytes, size_t size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%016" PRIx64, getenv("FUZZ_SEEDS"), XXH3_64bits(bytes, size));
    FILE *file = size < MAX_CASE_SIZE / 2 ? fopen(path, "wb") : NULL;
    if (file) {
        fwrite(bytes, 1, size, file);
        fclose(file);
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage): --wrap sets the names.
int __real_main(int argc, char **argv);
int __real_file_try_read(Task *task, const char *path, Str *contents);
Str __real_file_read(Task *task, const char *path);

int __wrap_file_try_read(Task *task, const char *path, Str *contents) {
    int error = __real_file_try_read(task, path, contents);
    if (!error)
        record(path, *contents);
    return error;
}

Str __wrap_file_read(Task *task, const char *path) {
    Str contents = __real_file_read(task, path);
    record(path, contents);
    return contents;
}

// A case needs all of the file, so no reader gets the offer.
Str __wrap_file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg) {
    (void)reader, (void)arg;
    return __wrap_file_read(task, path);
}

int __wrap_main(int argc, char **argv) {
    char *bytes;
    size_t size;
    recording = open_memstream(&bytes, &size);
    fputs(RECORDED_PROGRAM, recording);
    for (int i = 1; i < argc; i++)
        fprintf(recording, "\n%s", argv[i]);
    int status = __real_main(argc, argv);
    fclose(recording);
    save(bytes, size);
    free(bytes);
    return status;
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)
