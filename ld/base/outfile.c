// Writes an output file, and puts it in place of the old one only when it is complete.
//
// Where the system allows, the new file has no name while it is written, so that not even SIGKILL
// leaves one behind. Elsewhere it has a temporary name. Devices and pipes can be neither replaced
// nor written out of order, so their bytes are collected in memory and sent at the end.
#include "base/outfile.h"

#include "base/diag.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

enum { RESERVE_FROM = 256 << 10, NAME_ATTEMPTS = 1000, COPY_STEP = 64 << 10 };

struct OutFile {
    const char *path;
    const char *temporary; // The name to remove if there is no commit.
    SystemFile handle;
    bool is_executable, is_stream;
    uint64_t size, size_limit, reserved_size;
    atomic_bool has_end; // The last byte has been written or reserved.
    Buffer collected;    // For a stream.
    char *mapping;
};

static void unmap(OutFile *file) {
    if (file->mapping)
        system_unmap(file->mapping, file->size);
    file->mapping = NULL;
}

static void abandon(void *state) {
    OutFile *file = state;
    unmap(file);
    if (file->handle != SYSTEM_NO_FILE)
        system_close(file->handle);
    if (file->temporary)
        system_remove(file->temporary);
}

static void check_error(Task *task, const OutFile *file, int error) {
    if (error)
        diag_fail(task, MSG_CANNOT_WRITE, "cannot write %s: %s", file->path,
                  diag_strerror(task, error));
}

// Gives the file a name beside its path, and creates it if it is not open yet. The thread's id
// makes the name unique, unless an earlier process has left one behind.
static int take_temporary_name(Task *task, OutFile *file) {
    int error = EEXIST;
    for (unsigned attempt = 0; error == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        const char *name =
            path_join(task, path_directory(file->path),
                      text_printf(task, ".amdgpu-ld.%" PRIu64 ".%u", system_thread_id(), attempt));
        error = file->handle == SYSTEM_NO_FILE
                    ? system_open(name, SYSTEM_CREATE, file->is_executable, &file->handle)
                    : system_give_name(file->handle, name);
        if (!error)
            file->temporary = name;
    }
    return error;
}

static bool is_stream(Task *task, const OutFile *file) {
    FileStatus status;
    if (text_equal(file->path, "-") || system_names_open_file(file->path))
        return true;
    if (system_path_status(file->path, &status) != 0)
        return false;
    check_error(task, file, status.type == SYSTEM_DIRECTORY ? EISDIR : 0);
    return status.type != SYSTEM_REGULAR;
}

// Going past the limit on a file's size would raise a signal, which kills the library's host.
static void grow(Task *task, OutFile *file, uint64_t more) {
    file->size += more;
    if (!file->is_stream) {
        check_error(task, file, file->size > file->size_limit ? EFBIG : 0);
    } else if (more) {
        VEC_RESERVE(task, file->collected, more);
        memset(file->collected.items + file->collected.count, 0, more);
        file->collected.count += more;
    }
}

OutFile *outfile_create(Task *task, const char *path, uint64_t size, bool executable) {
    OutFile *file = task_defer(task, abandon, sizeof *file);
    *file = (OutFile){path, .handle = SYSTEM_NO_FILE, .is_executable = executable,
                      .size_limit = system_file_size_limit()};
    file->is_stream = is_stream(task, file);
    grow(task, file, size);
    Str dir = path_directory(path);
    if (!file->is_stream && system_open(dir.size ? arena_copy(task, dir) : ".",
                                        SYSTEM_CREATE_UNNAMED, executable, &file->handle) != 0)
        check_error(task, file, take_temporary_name(task, file));
    return file;
}

void outfile_reserve(Task *task, OutFile *file, uint64_t offset, uint64_t size) {
    if (file->is_stream || size < RESERVE_FROM)
        return;
    int error = system_reserve(file->handle, offset, size);
    if (error == ENOTSUP)
        return;
    check_error(task, file, error);
    file->reserved_size += size;
    if (offset + size == file->size)
        file->has_end = true;
}

void outfile_write(Task *task, OutFile *file, uint64_t offset, const void *data, size_t size) {
    if (size == 0)
        return;
    if (file->is_stream)
        memcpy(file->collected.items + offset, data, size);
    else
        check_error(task, file, system_write(file->handle, offset, data, size));
    if (offset + size == file->size)
        file->has_end = true;
}

void outfile_append(Task *task, OutFile *file, const void *data, size_t size) {
    grow(task, file, size);
    outfile_write(task, file, file->size - size, data, size);
}

// Without reserved space, a full disk would raise a signal.
char *outfile_map(OutFile *file) {
    if (file->size && file->reserved_size == file->size)
        system_map(file->handle, file->size, true, &file->mapping);
    return file->mapping;
}

void outfile_let_go(OutFile *file, uint64_t start, uint64_t end) {
    system_drop_pages(file->mapping + start, end - start);
}

static int send_to_stream(OutFile *file) {
    bool is_stdout = text_equal(file->path, "-");
    int error = is_stdout ? 0 : system_open(file->path, SYSTEM_OVERWRITE, false, &file->handle);
    return error ? error
                 : system_write_without_signals(is_stdout ? system_stream(SYSTEM_STDOUT)
                                                          : file->handle,
                                                file->collected.items, file->size);
}

static bool is_zero(const char *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Gaps stay gaps. A second record takes the unnamed file over, and closes it with the job.
static int copy_to_temporary_file(Task *task, OutFile *file) {
    char *buffer = arena_alloc(task, COPY_STEP, CACHE_LINE);
    OutFile *unnamed = task_defer(task, abandon, sizeof *unnamed);
    unnamed->handle = file->handle;
    file->handle = SYSTEM_NO_FILE;
    int error = take_temporary_name(task, file);
    for (size_t at = 0, done = COPY_STEP; !error && done == COPY_STEP; at += done) {
        error = system_read(unnamed->handle, at, buffer, COPY_STEP, &done);
        if (!error && done && !is_zero(buffer, done))
            error = system_write(file->handle, at, buffer, done);
    }
    return error ? error : system_set_size(file->handle, file->size);
}

// A name that is taken cannot be given, so replacing a file takes a temporary name and a rename.
// Without /proc, or under some security policies, no name can be given at all.
static int name_unnamed_file(Task *task, OutFile *file) {
    int error = system_give_name(file->handle, file->path);
    if (error == EEXIST)
        error = take_temporary_name(task, file);
    return error ? copy_to_temporary_file(task, file) : 0;
}

void outfile_commit(Task *task, OutFile *file) {
    file_check_unchanged(task);
    unmap(file);
    if (!file->is_stream && !file->has_end)
        check_error(task, file, system_set_size(file->handle, file->size));
    if (!file->temporary)
        check_error(task, file,
                    file->is_stream ? send_to_stream(file) : name_unnamed_file(task, file));

    SystemFile handle = file->handle;
    file->handle = SYSTEM_NO_FILE;
    if (handle != SYSTEM_NO_FILE)
        check_error(task, file, system_close(handle));
    if (file->temporary)
        check_error(task, file, system_rename(file->temporary, file->path));
    file->temporary = NULL;
}

void outfile_save(Task *task, const char *path, Str contents) {
    OutFile *file = outfile_create(task, path, contents.size, false);
    outfile_write(task, file, 0, contents.data, contents.size);
    outfile_commit(task, file);
}
