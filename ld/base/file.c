// Brings input files into memory.
//
// A large file is mapped, because clearing fresh memory to read it into costs more. A small one is
// read, and so are most once there are many: Linux gives a process only 65,530 mappings.
#include "base/file.h"

#include "base/diag.h"

#include <errno.h>

enum {
    MAP_FROM = 80 << 10,
    MANY_MAPPINGS = 16384,
    MAP_FROM_WHEN_MANY = 1 << 20,
    STREAM_STEP = 64 << 10,
};

// A device such as /dev/zero never ends.
static const size_t max_stream_size = (size_t)1 << 30;

struct Mapping {
    char *address;
    size_t size;
    Mapping *next;
};

typedef struct {
    OpenFile file;
    PartReader *reader;
    void *arg;
    int error;
    Str contents;
} Reading;

static void unmap(void *state) {
    Mapping *mapping = state;
    if (mapping->address)
        system_unmap(mapping->address, mapping->size);
    mapping->address = NULL;
}

static int map_file(Task *task, Reading *reading) {
    Mapping *mapping = task_defer(task, unmap, sizeof *mapping);
    mapping->size = reading->file.stamp.size;
    int error = system_map(reading->file.handle, mapping->size, false, &mapping->address);
    if (error)
        return error;
    Job *job = task->job;
    pthread_mutex_lock(&job->lock);
    mapping->next = job->mappings;
    job->mappings = mapping;
    job->mapping_count++;
    pthread_mutex_unlock(&job->lock);
    reading->contents = (Str){mapping->address, mapping->size};
    return 0;
}

static int read_stream(Task *task, Reading *reading) {
    Buffer buffer = {0};
    for (size_t done = STREAM_STEP; done == STREAM_STEP; buffer.count += done) {
        if (buffer.count >= max_stream_size)
            return EFBIG;
        VEC_RESERVE(task, buffer, STREAM_STEP);
        int error = system_read(reading->file.handle, SYSTEM_IN_ORDER, buffer.items + buffer.count,
                                STREAM_STEP, &done);
        if (error)
            return error;
    }
    reading->contents = buffer_str(&buffer);
    return 0;
}

bool file_read_at(const OpenFile *file, uint64_t offset, void *to, size_t size) {
    size_t done;
    return system_read(file->handle, offset, to, size, &done) == 0 && done == size;
}

static void read_open_file(Task *task, void *arg) {
    Reading *reading = arg;
    OpenFile *file = &reading->file;
    FileStatus status;
    if ((reading->error = system_status(file->handle, &status)))
        return;
    file->stamp = status.stamp;
    size_t size = status.stamp.size;
    if (status.type != SYSTEM_REGULAR) {
        reading->error = read_stream(task, reading);
    } else if (size >= (task->job->mapping_count < MANY_MAPPINGS ? MAP_FROM : MAP_FROM_WHEN_MANY)) {
        reading->error = map_file(task, reading);
    } else if (!reading->reader || !reading->reader(task, file, reading->arg)) {
        char *bytes = arena_alloc(task, size, CACHE_LINE);
        reading->contents.data = bytes;
        reading->error = system_read(file->handle, 0, bytes, size, &reading->contents.size);
    }
}

static int read_path(Task *task, const char *path, Reading *reading) {
    int error = system_open(path, SYSTEM_READ, false, &reading->file.handle);
    if (error)
        return error;
    bool finished = task_run(task, read_open_file, reading);
    system_close(reading->file.handle);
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

static void check_error(Task *task, const char *path, int error) {
    if (error)
        diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s: %s", path, diag_strerror(task, error));
}

Str file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg) {
    Reading reading = {.reader = reader, .arg = arg};
    check_error(task, path, read_path(task, path, &reading));
    return reading.contents;
}

Str file_read(Task *task, const char *path) {
    return file_read_or_offer(task, path, NULL, NULL);
}

Str file_read_standard_input(Task *task) {
    Reading reading = {{system_stream(SYSTEM_STDIN)}};
    check_error(task, "standard input", read_stream(task, &reading));
    return reading.contents;
}

void file_read_again(Task *task, const char *path, const FileStamp *stamp, uint64_t offset,
                     void *to, size_t size) {
    SystemFile file;
    check_error(task, path, system_open(path, SYSTEM_READ_AT_ONCE, false, &file));
    size_t done;
    FileStatus status;
    int error = system_read(file, offset, to, size, &done);
    // After the read, so that a change in the middle of it shows too.
    if (!error)
        error = system_status(file, &status);
    system_close(file);
    check_error(task, path, error);
    if (done != size || memcmp(&status.stamp, stamp, sizeof *stamp) != 0)
        diag_fail(task, MSG_CANNOT_OPEN,
                  "%s changed while it was being linked; link again when it is complete", path);
}

void file_release_all(Task *task) {
    for (Mapping *mapping = task->job->mappings; mapping; mapping = mapping->next)
        unmap(mapping);
}

bool file_exists(const char *path) {
    FileStatus status;
    return system_path_status(path, &status) == 0;
}

bool file_is_pipe(const char *path) {
    FileStatus status;
    return system_path_status(path, &status) == 0 && status.type == SYSTEM_PIPE;
}

// A parent that cannot be made shows in the error of the directory itself.
void file_make_directories(Task *task, const char *path) {
    char *parent = arena_copy(task, str_of(path));
    for (size_t i = 0; path[i]; parent[i] = path[i], i++) {
        parent[i] = '\0';
        if (i > 0 && path_is_separator(path[i]))
            system_make_directory(parent);
    }
    FileStatus status;
    int error = system_make_directory(path);
    if (error && (system_path_status(path, &status) != 0 || status.type != SYSTEM_DIRECTORY))
        diag_fail(task, MSG_CANNOT_WRITE, "cannot make the directory %s: %s", path,
                  diag_strerror(task, error));
}

bool path_is_separator(char c) {
    return c == '/' || (system_is_windows && c == '\\');
}

// The size of a leading "C:".
static size_t drive_size(const char *path) {
    return system_is_windows && (unsigned)((path[0] | 0x20) - 'a') < 26 && path[1] == ':' ? 2 : 0;
}

bool path_is_absolute(const char *path) {
    return path_is_separator(path[0]) || drive_size(path);
}

const char *path_join(Task *task, Str dir, const char *name) {
    if (path_is_absolute(name) || dir.size == 0)
        return name;
    bool is_joined =
        path_is_separator(dir.data[dir.size - 1]) || (dir.size == 2 && drive_size(dir.data));
    return text_printf(task, "%.*s%s%s", STR_ARG(dir), is_joined ? "" : "/", name);
}

Str path_directory(const char *path) {
    size_t size = strlen(path);
    while (size > drive_size(path) && !path_is_separator(path[size - 1]))
        size--;
    return (Str){path, size};
}
