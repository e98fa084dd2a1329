// Stands in for the file system, since a damaged case can name any path. Reads come from the case.
// Writes go nowhere: these definitions keep base/outfile.c out of the program.
#include "case.h"

#include "base/diag.h"
#include "base/file.h"
#include "base/outfile.h"

#include <errno.h>
#include <stdlib.h>

static const Case *served;

void files_serve(const Case *test) {
    served = test;
}

Str files_find(const char *path) {
    for (size_t i = 1; i < served->count; i++)
        if (str_equal(served->parts[i].name, str_of(path)))
            return served->parts[i].bytes;
    return (Str){0};
}

// NOLINTBEGIN(bugprone-reserved-identifier, misc-use-internal-linkage): --wrap sets the names.
int __wrap_file_try_read(Task *task, const char *path, Str *contents) {
    (void)task;
    *contents = files_find(path);
    return contents->data ? 0 : ENOENT;
}

Str __wrap_file_read(Task *task, const char *path) {
    Str contents = files_find(path);
    if (!contents.data)
        diag_fail(task, "cannot-open", "cannot open %s", path);
    return contents;
}

bool __wrap_file_exists(const char *path) {
    return files_find(path).data;
}
// NOLINTEND(bugprone-reserved-identifier, misc-use-internal-linkage)

struct OutFile {
    uint64_t size;
};

OutFile *outfile_create(Task *task, const char *path, uint64_t size, bool executable) {
    (void)path, (void)executable;
    OutFile *file = NEW(task, OutFile);
    file->size = size;
    return file;
}

void outfile_write(Task *task, OutFile *file, uint64_t offset, const void *data, size_t size) {
    (void)task, (void)data;
    if (!range_fits(offset, size, file->size))
        abort();
}

char *outfile_map(OutFile *file) {
    (void)file;
    return NULL;
}

void outfile_let_go(OutFile *file, uint64_t start, uint64_t end) {
    (void)file, (void)start, (void)end;
}

void outfile_commit(Task *task, OutFile *file) {
    (void)task, (void)file;
}

void outfile_save(Task *task, const char *path, Str contents) {
    (void)task, (void)path, (void)contents;
}
