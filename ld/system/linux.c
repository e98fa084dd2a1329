// The system layer for Linux, with glibc 2.28 or later, or musl.
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif

const bool system_is_windows = false;

static int error_of(long result) {
    return result < 0 ? errno : 0;
}

// GNU's strerror_r returns the text, and POSIX's, which musl has, a status.
const char *system_error_text(int error, char *room, size_t size) {
    __auto_type result = strerror_r(error, room, size);
    return _Generic(result, char *: result, default: room);
}

// Huge pages need an aligned address, so this maps more than it needs and trims both ends.
void *system_allocate(size_t size) {
    char *start = mmap(NULL, size + SYSTEM_HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t head = -(uintptr_t)start & (SYSTEM_HUGE_PAGE - 1);
    if (head)
        munmap(start, head);
    munmap(start + head + size, SYSTEM_HUGE_PAGE - head);
    madvise(start + head, size, MADV_HUGEPAGE);
    return start + head;
}

void system_free(void *pages, size_t size) {
    munmap(pages, size);
}

int system_open(const char *path, SystemOpen how, bool executable, SystemFile *file) {
    static const int flags[] = {[SYSTEM_READ] = O_RDONLY,
                                [SYSTEM_READ_AT_ONCE] = O_RDONLY | O_NONBLOCK,
                                [SYSTEM_OVERWRITE] = O_WRONLY | O_TRUNC,
                                [SYSTEM_CREATE] = O_RDWR | O_CREAT | O_EXCL,
                                [SYSTEM_CREATE_UNNAMED] = O_RDWR | O_TMPFILE};
    int fd;
    do
        *file = fd = open(path, flags[how] | O_CLOEXEC, executable ? 0777 : 0666);
    while (fd < 0 && errno == EINTR);
    if (fd < 0 || fd > STDERR_FILENO || !(flags[how] & O_RDWR))
        return error_of(fd);
    // The process has closed a standard stream, and what it prints must not land in this file.
    int error = error_of(*file = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    close(fd);
    if (error && how == SYSTEM_CREATE)
        unlink(path);
    return error;
}

int system_close(SystemFile file) {
    return close((int)file) == 0 || errno == EINTR ? 0 : errno;
}

SystemFile system_stream(SystemStream stream) {
    return stream;
}

bool system_is_terminal(SystemFile file) {
    return isatty((int)file);
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static int take_status(int result, const struct stat *from, FileStatus *status) {
    if (result != 0)
        return errno;
    status->type = S_ISREG(from->st_mode)                               ? SYSTEM_REGULAR
                   : S_ISDIR(from->st_mode)                             ? SYSTEM_DIRECTORY
                   : S_ISFIFO(from->st_mode) || S_ISSOCK(from->st_mode) ? SYSTEM_PIPE
                                                                        : SYSTEM_DEVICE;
    status->stamp =
        (FileStamp){from->st_dev, from->st_ino, (uint64_t)from->st_size, nanoseconds(from->st_mtim),
                    from->st_nlink == 1 ? nanoseconds(from->st_ctim) : 0};
    return 0;
}

int system_status(SystemFile file, FileStatus *status) {
    struct stat from;
    return take_status(fstat((int)file, &from), &from, status);
}

int system_path_status(const char *path, FileStatus *status) {
    struct stat from;
    return take_status(stat(path, &from), &from, status);
}

bool system_names_open_file(const char *path) {
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (strncmp(path, "/proc/", 6) == 0 && strstr(path, "/fd/"));
}

// After a read or write that failed. Another process may have made a shared pipe non-blocking.
static bool may_retry(SystemFile file, short event) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){(int)file, event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

int system_read(SystemFile file, uint64_t offset, void *to, size_t size, size_t *done) {
    for (*done = 0; *done < size;) {
        char *at = (char *)to + *done;
        ssize_t count = offset == SYSTEM_IN_ORDER
                            ? read((int)file, at, size - *done)
                            : pread((int)file, at, size - *done, (off_t)(offset + *done));
        if (count == 0)
            break;
        if (count > 0)
            *done += (size_t)count;
        else if (!may_retry(file, POLLIN))
            return errno;
    }
    return 0;
}

int system_write(SystemFile file, uint64_t offset, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const char *at = (const char *)data + done;
        ssize_t count = offset == SYSTEM_IN_ORDER
                            ? write((int)file, at, size - done)
                            : pwrite((int)file, at, size - done, (off_t)(offset + done));
        if (count == 0)
            return ENOSPC;
        if (count > 0)
            done += (size_t)count;
        else if (!may_retry(file, POLLOUT))
            return errno;
    }
    return 0;
}

// The signal is blocked during the write, and then taken off the queue.
int system_write_without_signals(SystemFile file, const void *data, size_t size) {
    sigset_t signals, old;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &old);
    int error = system_write(file, SYSTEM_IN_ORDER, data, size);
    if (error == EPIPE || error == EFBIG)
        while (sigtimedwait(&signals, NULL, &(struct timespec){0}) < 0 && errno == EINTR)
            continue;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

uint64_t system_file_size_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

int system_set_size(SystemFile file, uint64_t size) {
    return error_of(ftruncate((int)file, (off_t)size));
}

int system_reserve(SystemFile file, uint64_t offset, uint64_t size) {
    int error = error_of(fallocate((int)file, 0, (off_t)offset, (off_t)size));
    return error == EINTR || error == ENOSYS ? ENOTSUP : error;
}

int system_map(SystemFile file, size_t size, bool writable, char **mapping) {
    char *start = mmap(NULL, size, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                       writable ? MAP_SHARED : MAP_PRIVATE, (int)file, 0);
    if (start == MAP_FAILED)
        return errno;
    if (writable)
        madvise(start, size, MADV_HUGEPAGE);
    *mapping = start;
    return 0;
}

void system_unmap(const char *mapping, size_t size) {
    munmap((void *)mapping, size);
}

void system_drop_pages(const char *start, size_t size) {
    size_t before = (uintptr_t)start % (size_t)getpagesize();
    madvise((void *)(start - before), size + before, MADV_DONTNEED);
}

// Before Linux 6.10 only /proc lets every user do this.
int system_give_name(SystemFile file, const char *path) {
    int error = error_of(linkat((int)file, "", AT_FDCWD, path, AT_EMPTY_PATH));
    if (error != ENOENT)
        return error;
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", (int)file);
    return error_of(linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

int system_rename(const char *from, const char *to) {
    return error_of(rename(from, to));
}

void system_remove(const char *path) {
    unlink(path);
}

int system_make_directory(const char *path) {
    return error_of(mkdir(path, 0777));
}

int system_current_directory(char path[SYSTEM_PATH_SIZE]) {
    return getcwd(path, SYSTEM_PATH_SIZE) ? 0 : errno;
}

static int add_thread_storage(struct dl_phdr_info *module, size_t size, void *total) {
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

// A thread inherits its creator's mask. A fault that is blocked would kill the process at once.
int system_start_thread(pthread_t *thread, size_t stack_size, void *(*fn)(void *), void *arg) {
    sigset_t blocked, old;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // The C library takes the host's thread-local variables, which may be megabytes, from the
    // stack.
    dl_iterate_phdr(add_thread_storage, &stack_size);
    pthread_attr_setstacksize(&attributes, stack_size);
    int error = pthread_create(thread, &attributes, fn, arg);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

// For the first thread, the C library would read all of /proc/self/maps. But the program's name
// lies at the top of that thread's stack, and no other stack lies within the size limit below it.
static bool find_first_stack(uintptr_t *low, uintptr_t *high) {
    enum { NAME_ROOM = 2 * SYSTEM_PATH_SIZE, USUAL_LIMIT = 8 << 20 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    *high = getauxval(AT_EXECFN);
    *low = *high + NAME_ROOM - (limit.rlim_cur < USUAL_LIMIT ? limit.rlim_cur : USUAL_LIMIT);
    return true;
}

void system_stack_bounds(uintptr_t here, uintptr_t *low, uintptr_t *high) {
    if (find_first_stack(low, high) && here > *low && here <= *high)
        return;
    void *start = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    *low = (uintptr_t)start;
    *high = *low + size;
}

uint64_t system_thread_id(void) {
    return (uint64_t)syscall(SYS_gettid);
}

// The call fails only for more CPUs than the set can hold.
unsigned system_cpu_count(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (unsigned)CPU_COUNT(&cpus) : CPU_SETSIZE;
}

// From 2.33 on, glibc has the answer ready. The compiler's own test asks the processor at each
// start of the program, which is slow in a virtual machine.
bool system_has_avx2(void) {
#if defined CPU_FEATURE_ACTIVE
    return CPU_FEATURE_ACTIVE(AVX2);
#elif defined __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds(time);
}

uint64_t system_clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t system_cpu_time_ns(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int system_random(void *to, size_t size) {
    return error_of(getentropy(to, size));
}

void system_start_command(int *argc, char ***argv) {
    (void)argc, (void)argv;
}

void system_catch_faults(void (*handler)(int number)) {
    static const int numbers[] = {SIGBUS, SIGSEGV};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old;
        sigaction(numbers[i], &(struct sigaction){.sa_handler = handler}, &old);
        if (old.sa_handler != SIG_DFL && numbers[i] == SIGSEGV) // A sanitizer's, say.
            sigaction(numbers[i], &old, NULL);
    }
}

const char *system_environment(const char *name) {
    return getenv(name);
}

static int read_link(const char *link, char path[SYSTEM_PATH_SIZE]) {
    ssize_t size = readlink(link, path, SYSTEM_PATH_SIZE - 1);
    path[size < 0 ? 0 : size] = '\0';
    return error_of(size);
}

int system_own_path(char path[SYSTEM_PATH_SIZE]) {
    return read_link("/proc/self/exe", path);
}

int system_parent_path(char path[SYSTEM_PATH_SIZE]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", getppid());
    return read_link(link, path);
}

int system_replace_process(const char *path, char *const *argv, const char *name,
                           const char *value) {
    if (!name || setenv(name, value, 1) == 0)
        execv(path, argv);
    return errno;
}
