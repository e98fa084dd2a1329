// Large files are mapped, because clearing fresh memory to read them into costs more. Small ones
// are read, and so are most once there are many: a process may have only 65,530 mappings.
#include "base/file.h"

#include "base/diag.h"
#include "base/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAP_FROM = 80 << 10,
    MANY_MAPPINGS = 16384,
    MAP_FROM_WHEN_MANY = 1 << 20,
    STREAM_STEP = 64 << 10,
    BYTES_PER_RELEASE = 4 << 20,
};

// A device such as /dev/zero never ends.
static const size_t max_stream_size = (size_t)1 << 30;

struct Mapping {
    char *address;
    size_t size;
    Mapping *next;
};

typedef struct {
    int fd;
    int error;
    Str contents;
    PartReader *reader;
    void *arg;
} Reading;

static void unmap(void *state) {
    Mapping *mapping = state;
    if (mapping->address)
        munmap(mapping->address, mapping->size);
}

static int map_file(Task *task, Reading *reading, size_t size) {
    Mapping *mapping = task_defer(task, unmap, sizeof *mapping);
    void *address = mmap(NULL, size, PROT_READ, MAP_PRIVATE, reading->fd, 0);
    if (address == MAP_FAILED)
        return errno;
    Job *job = task->job;
    pthread_mutex_lock(&job->lock);
    *mapping = (Mapping){address, size, job->mappings};
    job->mappings = mapping;
    job->mapping_count++;
    pthread_mutex_unlock(&job->lock);
    reading->contents = (Str){address, size};
    return 0;
}

// Stops early at the end of the file.
static int read_up_to(int fd, char *to, size_t size, size_t *done) {
    for (*done = 0; *done < size;) {
        ssize_t count = read(fd, to + *done, size - *done);
        if (count == 0)
            break;
        if (count > 0)
            *done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int read_stream(Task *task, Reading *reading) {
    Buffer buffer = {0};
    for (size_t done = STREAM_STEP; done == STREAM_STEP; buffer.count += done) {
        if (buffer.count >= max_stream_size)
            return EFBIG;
        VEC_RESERVE(task, buffer, STREAM_STEP);
        int error = read_up_to(reading->fd, buffer.items + buffer.count, STREAM_STEP, &done);
        if (error)
            return error;
    }
    reading->contents = buffer_str(&buffer);
    return 0;
}

static FileStamp stamp_of(const struct stat *status) {
    return (FileStamp){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                       (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
}

bool file_read_at(const OpenFile *file, uint64_t offset, void *to, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void read_open_file(Task *task, void *arg) {
    Reading *reading = arg;
    struct stat status;
    if (fstat(reading->fd, &status) != 0) {
        reading->error = errno;
    } else if (!S_ISREG(status.st_mode)) {
        reading->error = read_stream(task, reading);
    } else if (status.st_size >=
               (task->job->mapping_count < MANY_MAPPINGS ? MAP_FROM : MAP_FROM_WHEN_MANY)) {
        reading->error = map_file(task, reading, (size_t)status.st_size);
    } else if (!reading->reader ||
               !reading->reader(task, &(OpenFile){reading->fd, stamp_of(&status)}, reading->arg)) {
        char *bytes = arena_alloc(task, (size_t)status.st_size, CACHE_LINE);
        reading->contents.data = bytes;
        reading->error =
            read_up_to(reading->fd, bytes, (size_t)status.st_size, &reading->contents.size);
    }
}

static int read_path(Task *task, const char *path, Reading *reading) {
    reading->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (reading->fd < 0)
        return errno;
    bool finished = task_run(task, read_open_file, reading);
    close(reading->fd);
    if (!finished)
        task_unwind(task);
    if (reading->error == ENOMEM)
        task_out_of_memory(task);
    return reading->error;
}

int file_try_read(Task *task, const char *path, Str *contents) {
    Reading reading = {0};
    int error = read_path(task, path, &reading);
    if (!error)
        *contents = reading.contents;
    return error;
}

static _Noreturn void reject(Task *task, const char *path, int error) {
    diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s: %s", path, diag_strerror(task, error));
}

Str file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg) {
    Reading reading = {.reader = reader, .arg = arg};
    int error = read_path(task, path, &reading);
    if (error)
        reject(task, path, error);
    return reading.contents;
}

Str file_read(Task *task, const char *path) {
    return file_read_or_offer(task, path, NULL, NULL);
}

void file_read_again(Task *task, const char *path, const FileStamp *stamp, uint64_t offset,
                     void *to, size_t size) {
    OpenFile file = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.fd < 0)
        reject(task, path, errno);
    errno = 0;
    bool is_read = file_read_at(&file, offset, to, size);
    int error = is_read ? 0 : errno;
    // After the read, so that a change in the middle of it shows too.
    struct stat status;
    if (fstat(file.fd, &status) == 0)
        file.stamp = stamp_of(&status);
    close(file.fd);
    if (error)
        reject(task, path, error);
    if (!is_read || memcmp(&file.stamp, stamp, sizeof *stamp) != 0)
        diag_fail(task, MSG_CANNOT_OPEN,
                  "%s changed while it was being linked; link again when it is complete", path);
}

typedef VEC(Mapping) MappingVec;

static int compare_addresses(const void *left, const void *right) {
    return compare_u64((uintptr_t)((const Mapping *)left)->address,
                       (uintptr_t)((const Mapping *)right)->address);
}

// Files that were mapped one after the other are mostly neighbours.
static MappingVec joined_mappings(Task *task) {
    size_t page = (size_t)getpagesize(), count = 0;
    MappingVec ranges = {0};
    VEC_RESERVE(task, ranges, task->job->mapping_count);
    for (const Mapping *mapping = task->job->mappings; mapping; mapping = mapping->next)
        VEC_PUSH(task, ranges, (Mapping){mapping->address, align_up(mapping->size, page)});
    VEC_SORT(ranges, compare_addresses);
    VEC_EACH (range, ranges) {
        Mapping *last = count ? &ranges.items[count - 1] : NULL;
        if (last && last->address + last->size == range->address)
            last->size += range->size;
        else
            ranges.items[count++] = *range;
    }
    ranges.count = count;
    return ranges;
}

static void drop_pages(Task *task, void *arg, size_t item) {
    (void)task;
    const Mapping *range = &((const MappingVec *)arg)->items[item];
    madvise(range->address, range->size, MADV_DONTNEED);
}

// munmap holds a lock of the whole process, but threads can drop the pages side by side first.
void file_release_all(Task *task) {
    Job *job = task->job;
    if (!job->mappings)
        return;
    MappingVec ranges = joined_mappings(task), shares = {0};
    VEC_EACH (range, ranges)
        for (size_t at = 0; job->pool && at < range->size; at += BYTES_PER_RELEASE)
            VEC_PUSH(task, shares,
                     (Mapping){range->address + at, min_u64(BYTES_PER_RELEASE, range->size - at)});
    parallel_for(task, shares.count, shares.count * BYTES_PER_RELEASE / 16, drop_pages, &shares);
    VEC_EACH (range, ranges)
        unmap(range);
    for (; job->mappings; job->mappings = job->mappings->next)
        job->mappings->address = NULL;
    job->mapping_count = 0;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *path_join(Task *task, Str dir, const char *name) {
    if (name[0] == '/' || dir.size == 0)
        return name;
    Buffer path = {0};
    buffer_add(task, &path, dir.data, dir.size);
    if (!str_ends_with(dir, STR("/")))
        VEC_PUSH(task, path, '/');
    buffer_add_text(task, &path, name);
    return buffer_text(task, &path);
}

Str path_directory(const char *path) {
    const char *slash = strrchr(path, '/');
    return (Str){path, slash ? (size_t)(slash + 1 - path) : 0};
}
