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

// The index serves as a descriptor. 0 if there is no such file.
static int index_of(const char *path) {
    for (size_t i = 1; i < served->count; i++)
        if (str_equal(served->parts[i].name, str_of(path)))
            return (int)i;
    return 0;
}

Str files_find(const char *path) {
    int index = index_of(path);
    return index ? served->parts[index].bytes : (Str){0};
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
        diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s", path);
    return contents;
}

Str __wrap_file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg) {
    Str contents = __wrap_file_read(task, path);
    OpenFile file = {index_of(path), {.size = contents.size}};
    return reader && reader(task, &file, arg) ? (Str){0} : contents;
}

bool __wrap_file_read_at(const OpenFile *file, uint64_t offset, void *to, size_t size) {
    Str contents = served->parts[file->handle].bytes;
    if (!range_fits(offset, size, contents.size))
        return false;
    memcpy(to, contents.data + offset, size);
    return true;
}

// A case's files never change, so a range that cannot be read is the linker's fault.
void __wrap_file_read_again(Task *task, const char *path, const FileStamp *stamp, uint64_t offset,
                            void *to, size_t size) {
    (void)task, (void)stamp;
    OpenFile file = {index_of(path)};
    if (!file.handle || !__wrap_file_read_at(&file, offset, to, size))
        abort();
}

bool __wrap_file_exists(const char *path) {
    return files_find(path).data;
}

void __wrap_file_make_directories(Task *task, const char *path) {
    (void)task, (void)path;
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

void outfile_reserve(Task *task, OutFile *file, uint64_t offset, uint64_t size) {
    outfile_write(task, file, offset, NULL, size);
}

void outfile_append(Task *task, OutFile *file, const void *data, size_t size) {
    (void)task, (void)data;
    file->size += size;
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
