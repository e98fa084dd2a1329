// Brings input files into memory.
//
// A command maps a large file, because clearing fresh memory to read it into costs more. It reads a
// small one, and most once there are many: Linux gives a process only 65,530 mappings. A mapping
// shows what others write to the file, so each is checked for changes before an output is
// committed. A reader that takes only parts of a file may take the place of both.
//
// The library always reads. A mapped file that is cut short raises a signal, which would kill the
// host.
#include "base/file.h"

#include "base/diag.h"
#include "base/parallel.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MAP_FROM = 80 << 10,
    SMALLEST_PAGE = 4096,
    MANY_MAPPINGS = 16384,
    MAP_FROM_WHEN_MANY = 1 << 20,
    FIRST_STREAM_PIECE = 32 << 10,
    LARGEST_STREAM_PIECE = 15 << 20,
    // A stream may never end. A device that goes on for long is /dev/zero or the like.
    MAX_PIPE_SIZE = 1 << 30,
    MAX_DEVICE_SIZE = 16 << 20,
};

struct Mapping {
    char *address; // Null once it is unmapped.
    const char *path;
    FileStamp stamp;
    Mapping *next;
};

typedef struct {
    const char *path;
    OpenFile file;
    PartReader *reader;
    void *arg;
    int error;
    Str contents;
} Reading;

static void unmap(void *state) {
    Mapping *mapping = state;
    if (mapping->address)
        system_unmap(mapping->address, mapping->stamp.size);
    mapping->address = NULL;
}

static int map_file(Task *task, Reading *reading) {
    Mapping *mapping = task_defer(task, unmap, sizeof *mapping);
    mapping->path = arena_copy(task, str_of(reading->path));
    mapping->stamp = reading->file.stamp;
    int error = system_map(reading->file.handle, mapping->stamp.size, false, &mapping->address);
    if (error)
        return error;
    Job *job = task->job;
    pthread_mutex_lock(&job->lock);
    mapping->next = job->mappings;
    job->mappings = mapping;
    job->mapping_count++;
    pthread_mutex_unlock(&job->lock);
    reading->contents = (Str){mapping->address, mapping->stamp.size};
    return 0;
}

// The pieces are joined only at the end, so a stream that is refused has taken no more than its
// limit.
static int read_stream(Task *task, Reading *reading, size_t limit) {
    VEC(Str) pieces = {0};
    size_t total = 0;
    for (size_t size = 0, done = 0; done == size; total += done) {
        if (total > limit)
            diag_fail(task, MSG_CANNOT_OPEN,
                      "cannot read %s: it has not ended after %zu MiB; use a regular file",
                      reading->path, limit >> 20);
        size = min_u64(max_u64(total, FIRST_STREAM_PIECE), LARGEST_STREAM_PIECE);
        size = min_u64(size, limit + 1 - total);
        char *bytes = arena_alloc(task, size, CACHE_LINE);
        int error = system_read(reading->file.handle, SYSTEM_IN_ORDER, bytes, size, &done);
        if (error)
            return error;
        VEC_PUSH(task, pieces, (Str){bytes, done});
    }
    Buffer joined = {arena_alloc(task, total, CACHE_LINE), 0, total};
    VEC_EACH (piece, pieces)
        buffer_add(task, &joined, piece->data, piece->size);
    reading->contents = buffer_str(&joined);
    return 0;
}

static bool is_same_file(const FileStamp *a, const FileStamp *b) {
    return a->device == b->device && a->inode == b->inode;
}

static bool is_same_state(const FileStamp *a, const FileStamp *b) {
    return is_same_file(a, b) && a->size == b->size && a->modified_ns == b->modified_ns &&
           (a->changed_ns == b->changed_ns || !a->changed_ns || !b->changed_ns);
}

static _Noreturn void fail_as_changed(Task *task, const char *path) {
    diag_fail(task, MSG_CANNOT_OPEN, "%s" FILE_CHANGED_TEXT, path);
}

static void free_copy(void *state) {
    free(*(void **)state);
}

// A host's budget is for the link's own work, and need not cover a large archive that is barely
// used.
char *file_room(Task *task, const OpenFile *file, size_t size) {
    if (!task->job->hooks.alloc || file->stamp.size < MAP_FROM)
        return arena_alloc(task, size, CACHE_LINE);
    char **copy = task_defer(task, free_copy, sizeof *copy);
    if (!(*copy = malloc(size + CACHE_LINE)))
        task_out_of_memory(task);
    return *copy + (-(uintptr_t)*copy & (CACHE_LINE - 1));
}

static bool is_worth_mapping(const Job *job, size_t size) {
    return job->may_map_files &&
           size >= (job->mapping_count < MANY_MAPPINGS ? MAP_FROM : MAP_FROM_WHEN_MANY);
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
        reading->error = read_stream(task, reading,
                                     status.type == SYSTEM_PIPE ? MAX_PIPE_SIZE : MAX_DEVICE_SIZE);
        return;
    }
    bool is_offered = reading->reader && (size < MAP_FROM_WHEN_MANY || !task->job->may_map_files);
    if (!is_offered || !reading->reader(task, file, reading->arg)) {
        // If the process has no mapping left, or the file system cannot map, reading still works.
        if (is_worth_mapping(task->job, size) && map_file(task, reading) == 0)
            return;
        char *bytes = file_room(task, file, size);
        reading->contents.data = bytes;
        reading->error = system_read(file->handle, 0, bytes, size, &reading->contents.size);
    }
    if (system_status(file->handle, &status) == 0 && !is_same_state(&status.stamp, &file->stamp))
        fail_as_changed(task, reading->path);
}

static int read_path(Task *task, Reading *reading) {
    int error = system_open(reading->path, SYSTEM_READ, false, &reading->file.handle);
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
    Reading reading = {path};
    int error = read_path(task, &reading);
    if (!error)
        *contents = reading.contents;
    return error;
}

static void check_error(Task *task, const char *path, int error) {
    if (error)
        diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s: %s", path, diag_strerror(task, error));
}

Str file_read_or_offer(Task *task, const char *path, PartReader *reader, void *arg) {
    Reading reading = {path, .reader = reader, .arg = arg};
    check_error(task, path, read_path(task, &reading));
    return reading.contents;
}

Str file_read(Task *task, const char *path) {
    return file_read_or_offer(task, path, NULL, NULL);
}

Str file_read_standard_input(Task *task) {
    Reading reading = {"standard input", {system_stream(SYSTEM_STDIN)}};
    check_error(task, reading.path, read_stream(task, &reading, MAX_PIPE_SIZE));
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
    if (done != size || !is_same_state(&status.stamp, stamp))
        fail_as_changed(task, path);
}

// If the path now leads to another file or to none, the mapping still shows the old one.
const char *file_find_changed(const Job *job) {
    for (const Mapping *mapping = job->mappings; mapping; mapping = mapping->next) {
        FileStatus now;
        if (system_path_status(mapping->path, &now) == 0 &&
            is_same_file(&now.stamp, &mapping->stamp) &&
            !is_same_state(&now.stamp, &mapping->stamp))
            return mapping->path;
    }
    return NULL;
}

void file_check_unchanged(Task *task) {
    const char *path = file_find_changed(task->job);
    if (path) {
        task->job->mappings = NULL; // To say it only once.
        fail_as_changed(task, path);
    }
}

static int compare_starts(const void *left, const void *right) {
    return compare_u64((uintptr_t)((const Str *)left)->data, (uintptr_t)((const Str *)right)->data);
}

// Where the job's mapped files lie, in order of address, with neighbours joined.
static StrVec mapped_ranges(Task *task) {
    StrVec ranges = {0};
    for (const Mapping *mapping = task->job->mappings; mapping; mapping = mapping->next)
        if (mapping->address)
            VEC_PUSH(task, ranges,
                     (Str){mapping->address, align_up(mapping->stamp.size, SMALLEST_PAGE)});
    VEC_SORT(ranges, compare_starts);
    size_t count = 0;
    VEC_EACH (range, ranges) {
        Str *last = count ? &ranges.items[count - 1] : NULL;
        if (last && last->data + last->size == range->data)
            last->size += range->size;
        else
            ranges.items[count++] = *range;
    }
    ranges.count = count;
    return ranges;
}

static void drop_share(Task *task, void *arg, size_t item) {
    (void)task;
    const Str *share = (const Str *)arg + item;
    system_drop_pages(share->data, share->size);
}

// Unmapping holds a lock of the whole process, but threads can drop the pages side by side first.
static void drop_all_pages(Task *task) {
    enum { SHARE = 4 << 20 };
    StrVec ranges = mapped_ranges(task), shares = {0};
    VEC_EACH (range, ranges)
        for (size_t at = 0; at < range->size; at += SHARE)
            VEC_PUSH(task, shares, (Str){range->data + at, min_u64(SHARE, range->size - at)});
    parallel_for(task, shares.count, shares.count * SHARE / 16, drop_share, shares.items);
}

void file_release_all(Task *task) {
    file_check_unchanged(task);
    if (task->job->pool)
        drop_all_pages(task);
    for (Mapping *mapping = task->job->mappings; mapping; mapping = mapping->next)
        unmap(mapping);
    task->job->mappings = NULL;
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
