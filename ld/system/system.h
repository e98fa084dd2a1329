// Everything that the library and the plain commands ask of the operating system. Each platform
// implements it in one file beside this one. Those files make the calls and hide their quirks;
// what to map, when to start a thread and what to tell the user is decided above, in base/.
//
// A function that returns int gives 0 or an errno value. Paths and arguments are UTF-8 on Windows,
// and plain bytes elsewhere. Threads and locks are POSIX's on every platform.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// If so, a path may have a drive and backslashes, a program's name ends in ".exe", and the entries
// of PATH are separated by semicolons.
extern const bool system_is_windows;

// Returns a constant or `room`.
const char *system_error_text(int error, char *room, size_t size);

// Memory

enum { SYSTEM_HUGE_PAGE = 2 << 20 };

// Fresh pages, huge ones if possible, or null. `size` is a multiple of SYSTEM_HUGE_PAGE.
void *system_allocate(size_t size);
void system_free(void *pages, size_t size);

// Files

typedef intptr_t SystemFile;
enum { SYSTEM_NO_FILE = -1 };

typedef enum { SYSTEM_STDIN, SYSTEM_STDOUT, SYSTEM_STDERR } SystemStream;
typedef enum { SYSTEM_REGULAR, SYSTEM_DIRECTORY, SYSTEM_PIPE, SYSTEM_DEVICE } SystemFileType;

// Tells one state of one file from another.
typedef struct {
    uint64_t device, inode, size, modified_ns;
    // A writer can set the time above back, but not this one. It is 0 for a file with several
    // names, because it also moves when a name is added, which build sandboxes do to inputs all the
    // time.
    uint64_t changed_ns;
} FileStamp;

typedef struct {
    SystemFileType type;
    FileStamp stamp;
} FileStatus;

typedef enum {
    SYSTEM_READ,
    SYSTEM_READ_AT_ONCE,   // Does not wait for a writer, should the path be a pipe.
    SYSTEM_OVERWRITE,      // A device, a pipe or a descriptor's name, which must exist.
    SYSTEM_CREATE,         // To read and write. Gives EEXIST if the path is taken.
    SYSTEM_CREATE_UNNAMED, // The path is a directory. The file vanishes unless it is given a name.
} SystemOpen;

// `*file` is SYSTEM_NO_FILE after a failure. `executable` applies to a file that is created.
int system_open(const char *path, SystemOpen how, bool executable, SystemFile *file);
// Network file systems report a failed write only here.
int system_close(SystemFile file);
SystemFile system_stream(SystemStream stream);
bool system_is_terminal(SystemFile file);

int system_status(SystemFile file, FileStatus *status);
int system_path_status(const char *path, FileStatus *status);
// Whether the path stands for a file that is already open, as /dev/stdout does.
bool system_names_open_file(const char *path);

// The offset for pipes, devices and standard streams, which have none.
#define SYSTEM_IN_ORDER UINT64_MAX

// Both wait until all is done, even on a non-blocking pipe. A read stops early only at the end.
int system_read(SystemFile file, uint64_t offset, void *to, size_t size, size_t *done);
int system_write(SystemFile file, uint64_t offset, const void *data, size_t size);
// Writes in order. A closed pipe gives only an error, where system_write also raises a signal.
int system_write_without_signals(SystemFile file, const void *data, size_t size);

// Writing past this size raises a signal.
uint64_t system_file_size_limit(void);
int system_set_size(SystemFile file, uint64_t size);
// Allocates disk space for a range. Gives ENOTSUP if the file system cannot.
int system_reserve(SystemFile file, uint64_t offset, uint64_t size);

// The mapping outlives the open file. What is written to it goes to the file.
int system_map(SystemFile file, size_t size, bool writable, char **mapping);
void system_unmap(const char *mapping, size_t size);
// Takes a range of a mapping out of the process's memory. It comes back when it is touched.
void system_drop_pages(const char *start, size_t size);

// For a file from SYSTEM_CREATE_UNNAMED. Gives EEXIST if the path is taken.
int system_give_name(SystemFile file, const char *path);
// Replaces `to` in one step.
int system_rename(const char *from, const char *to);
void system_remove(const char *path);
int system_make_directory(const char *path);

enum { SYSTEM_PATH_SIZE = 4096 };

int system_current_directory(char path[SYSTEM_PATH_SIZE]);

// Threads, time and the processor

// The thread takes none of the signals that are sent to the process.
int system_start_thread(pthread_t *thread, size_t stack_size, void *(*fn)(void *), void *arg);
// The ends of the calling thread's stack, or zeros. `here` is the address of the caller's frame.
void system_stack_bounds(uintptr_t here, uintptr_t *low, uintptr_t *high);
// No other running thread of any process has the same.
uint64_t system_thread_id(void);
// How many this process may use.
unsigned system_cpu_count(void);
bool system_has_avx2(void);

uint64_t system_clock_ns(void);
// Of all the threads of the process.
uint64_t system_cpu_time_ns(void);
int system_random(void *to, size_t size);

// For the commands alone

// The first call of main. It makes the arguments UTF-8.
void system_start_command(int *argc, char ***argv);
// Has `handler` called when the process touches memory that is not there, unless another handles
// that.
void system_catch_faults(void (*handler)(int number));
// The value, which lasts as long as the process, or null.
const char *system_environment(const char *name);
// The file of this program, and that of the program that started it.
int system_own_path(char path[SYSTEM_PATH_SIZE]);
int system_parent_path(char path[SYSTEM_PATH_SIZE]);
// Becomes another program, with the variable `name` set unless that is null. Returns only on
// failure.
int system_replace_process(const char *path, char *const *argv, const char *name,
                           const char *value);
