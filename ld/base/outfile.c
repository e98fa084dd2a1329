// The new file has no name while it is written, so not even SIGKILL leaves one behind; it then
// replaces the old one, which those who hold it open keep. Devices and pipes cannot be replaced or
// written out of order, so theirs is collected in memory.
#include "base/outfile.h"

#include "base/diag.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVE_FROM = 256 << 10, NAME_ATTEMPTS = 1000 };

struct OutFile {
    const char *path;
    const char *temporary; // The name to remove if there is no commit.
    int fd;
    uint64_t size;
    char *collected;
    bool is_reserved;
    char *mapping;
};

static void unmap(OutFile *file) {
    if (file->mapping)
        munmap(file->mapping, file->size);
    file->mapping = NULL;
}

static void abandon(void *state) {
    OutFile *file = state;
    unmap(file);
    if (file->fd >= 0)
        close(file->fd);
    if (file->temporary)
        unlink(file->temporary);
}

static _Noreturn void fail(Task *task, const OutFile *file, int error) {
    diag_fail(task, MSG_CANNOT_WRITE, "cannot write %s: %s", file->path,
              diag_strerror(task, error));
}

// Unique among processes and handles, unless an earlier process left one.
static const char *temporary_name(Task *task, const OutFile *file, unsigned attempt) {
    const char *name = text_printf(task, ".amdgpu-ld.%d.%u", gettid(), attempt);
    return path_join(task, path_directory(file->path), name);
}

// For file systems without O_TMPFILE, such as NFS.
static void open_named(Task *task, OutFile *file, mode_t mode) {
    for (unsigned attempt = 0; file->fd < 0; attempt++) {
        const char *name = temporary_name(task, file, attempt);
        file->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->fd >= 0)
            file->temporary = name;
        else if (errno != EEXIST || attempt == NAME_ATTEMPTS)
            fail(task, file, errno);
    }
}

// Going past the limit would raise SIGXFSZ, which kills the host.
static void check_size_limit(Task *task, const OutFile *file) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size > limit.rlim_cur)
        fail(task, file, EFBIG);
}

// Reserving makes a full disk show at once, and the writes cheaper.
static void set_size(Task *task, OutFile *file) {
    if (file->size >= RESERVE_FROM) {
        file->is_reserved = fallocate(file->fd, 0, 0, (off_t)file->size) == 0;
        if (file->is_reserved)
            return;
        if (errno != EOPNOTSUPP && errno != EINTR)
            fail(task, file, errno);
    }
    if (ftruncate(file->fd, (off_t)file->size) != 0)
        fail(task, file, errno);
}

// If the host has closed a standard stream, what it prints must not land in this file.
static void avoid_standard_streams(Task *task, OutFile *file) {
    if (file->fd > STDERR_FILENO)
        return;
    int moved = fcntl(file->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        fail(task, file, errno);
    close(file->fd);
    file->fd = moved;
}

static bool is_stream(Task *task, const OutFile *file) {
    struct stat status;
    if (text_equal(file->path, "-"))
        return true;
    if (stat(file->path, &status) != 0)
        return false;
    if (S_ISDIR(status.st_mode))
        fail(task, file, EISDIR);
    // These name a descriptor, even when that leads to a regular file.
    return !S_ISREG(status.st_mode) || text_after(file->path, "/dev/std") ||
           text_after(file->path, "/dev/fd/") ||
           (text_after(file->path, "/proc/") && strstr(file->path, "/fd/"));
}

OutFile *outfile_create(Task *task, const char *path, uint64_t size, bool executable) {
    OutFile *file = task_defer(task, abandon, sizeof *file);
    *file = (OutFile){.path = path, .fd = -1, .size = size};
    if (is_stream(task, file)) {
        file->collected = NEW_ARRAY(task, char, size);
        return file;
    }
    check_size_limit(task, file);
    mode_t mode = executable ? 0777 : 0666;
    Str dir = path_directory(path);
    file->fd = open(dir.size ? arena_copy(task, dir) : ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    open_named(task, file, mode);
    avoid_standard_streams(task, file);
    set_size(task, file);
    return file;
}

// A negative offset appends. Returns 0 or an errno value.
static int write_all(int fd, int64_t offset, Str bytes) {
    while (bytes.size) {
        ssize_t count = offset < 0 ? write(fd, bytes.data, bytes.size)
                                   : pwrite(fd, bytes.data, bytes.size, offset);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return count < 0 ? errno : ENOSPC;
        bytes = str_skip(bytes, (size_t)count);
        offset += offset < 0 ? 0 : count;
    }
    return 0;
}

void outfile_write(Task *task, OutFile *file, uint64_t offset, const void *data, size_t size) {
    int error = 0;
    if (!file->collected)
        error = write_all(file->fd, (int64_t)offset, (Str){data, size});
    else if (size)
        memcpy(file->collected + offset, data, size);
    if (error)
        fail(task, file, error);
}

// Without reserved space, a full disk would be a signal.
char *outfile_map(OutFile *file) {
    if (!file->is_reserved)
        return NULL;
    char *mapping = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, file->size, MADV_HUGEPAGE);
    return file->mapping = mapping;
}

void outfile_let_go(OutFile *file, uint64_t start, uint64_t end) {
    start -= start % (uint64_t)getpagesize();
    madvise(file->mapping + start, end - start, MADV_DONTNEED);
}

// A closed pipe or a limit on size also raises a signal, which would kill the host.
static int write_without_signals(int fd, Str bytes) {
    sigset_t signals, old;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &old);
    int error = write_all(fd, -1, bytes);
    if (error == EPIPE || error == EFBIG)
        while (sigtimedwait(&signals, NULL, &(struct timespec){0}) < 0 && errno == EINTR)
            continue;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

static void commit_stream(Task *task, OutFile *file) {
    int fd = STDOUT_FILENO;
    if (!text_equal(file->path, "-")) {
        fd = file->fd = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        if (fd < 0)
            fail(task, file, errno);
    }
    int error = write_without_signals(fd, (Str){file->collected, file->size});
    if (error)
        fail(task, file, error);
}

// Returns 0 or an errno value. Before Linux 6.10 only /proc lets every user do this.
static int give_name(Task *task, const OutFile *file, const char *name) {
    if (linkat(file->fd, "", AT_FDCWD, name, AT_EMPTY_PATH) == 0)
        return 0;
    if (errno != ENOENT)
        return errno;
    const char *source = text_printf(task, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

// A link cannot replace a file, so an occupied path takes a temporary name and a rename.
static void name_anonymous_file(Task *task, OutFile *file) {
    int error = give_name(task, file, file->path);
    for (unsigned attempt = 0; error == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        const char *name = temporary_name(task, file, attempt);
        error = give_name(task, file, name);
        if (!error)
            file->temporary = name;
    }
    if (error)
        fail(task, file, error);
}

void outfile_commit(Task *task, OutFile *file) {
    unmap(file);
    if (file->collected)
        commit_stream(task, file);
    else if (!file->temporary)
        name_anonymous_file(task, file);

    // Network file systems report a failed write only now.
    int fd = file->fd;
    file->fd = -1;
    if (fd >= 0 && close(fd) != 0 && errno != EINTR)
        fail(task, file, errno);
    if (file->temporary && rename(file->temporary, file->path) != 0)
        fail(task, file, errno);
    file->temporary = NULL;
}

void outfile_save(Task *task, const char *path, Str contents) {
    OutFile *file = outfile_create(task, path, contents.size, false);
    outfile_write(task, file, 0, contents.data, contents.size);
    outfile_commit(task, file);
}
