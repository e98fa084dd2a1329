// The system layer for Windows 10 and later, built with mingw-w64. Paths come as UTF-8 and go to
// the system as UTF-16, so the process's code page plays no part.
#define _CRT_RAND_S // NOLINT(bugprone-reserved-identifier): asks <stdlib.h> for rand_s.
#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { LARGEST_TRANSFER = 1 << 30, RENAME_ATTEMPTS = 20, RENAME_PAUSE_MS = 25 };

const bool system_is_windows = true;

static int last_error(void) {
    static const struct {
        DWORD code;
        int error;
    } errors[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},
        {ERROR_BAD_NET_NAME, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_LOCK_VIOLATION, EBUSY},
        {ERROR_USER_MAPPED_FILE, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_OUTOFMEMORY, ENOMEM},
        {ERROR_COMMITMENT_LIMIT, ENOMEM},
        {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
        {ERROR_INVALID_HANDLE, EBADF},
        {ERROR_BROKEN_PIPE, EPIPE},
        {ERROR_NO_DATA, EPIPE},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
        {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
    };
    DWORD code = GetLastError();
    for (size_t i = 0; i < ARRAYSIZE(errors); i++)
        if (errors[i].code == code)
            return errors[i].error;
    return EIO;
}

static int error_of(BOOL succeeded) {
    return succeeded ? 0 : last_error();
}

const char *system_error_text(int error, char *room, size_t size) {
    if (error == EBUSY)
        return "Another program has the file open";
    if (error == EILSEQ)
        return "The path is not UTF-8";
    strerror_s(room, size, error);
    return room;
}

typedef wchar_t WidePath[SYSTEM_PATH_SIZE];

// A path beyond MAX_PATH must be absolute and have a prefix that turns that limit off.
static int widen_path(const char *path, WidePath wide) {
    enum { PREFIX_ROOM = 8, SAFE_LENGTH = MAX_PATH - 12 };
    WidePath plain;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, plain, SYSTEM_PATH_SIZE))
        return last_error();
    wchar_t *full = wide + PREFIX_ROOM;
    DWORD length = GetFullPathNameW(plain, SYSTEM_PATH_SIZE - PREFIX_ROOM, full, NULL);
    if (length == 0 || length >= SYSTEM_PATH_SIZE - PREFIX_ROOM)
        return length ? ENAMETOOLONG : ENOENT;
    bool is_remote = full[0] == '\\', has_prefix = is_remote && (full[2] == '?' || full[2] == '.');
    if (length < SAFE_LENGTH || has_prefix) {
        wcscpy(wide, plain);
        return 0;
    }
    wcscpy(wide, is_remote ? L"\\\\?\\UNC" : L"\\\\?\\");
    wmemmove(wide + wcslen(wide), full + is_remote, length + 1 - is_remote);
    return 0;
}

// `length` is what the call that filled `wide` returned.
static int narrow_path(DWORD length, const WidePath wide, char path[SYSTEM_PATH_SIZE]) {
    if (length == 0 || length >= SYSTEM_PATH_SIZE)
        return length ? ENAMETOOLONG : last_error();
    return error_of(WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, SYSTEM_PATH_SIZE, NULL, NULL));
}

void *system_allocate(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void system_free(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

// Others may do with the file whatever they could on Linux.
static int open_path(const char *path, DWORD access, DWORD creation, SystemFile *file) {
    WidePath wide;
    *file = SYSTEM_NO_FILE;
    int error = widen_path(path, wide);
    if (error)
        return error;
    *file = (SystemFile)CreateFileW(wide, access,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                    creation, access ? 0 : FILE_FLAG_BACKUP_SEMANTICS, NULL);
    error = error_of(*file != SYSTEM_NO_FILE);
    DWORD attributes = error == EACCES ? GetFileAttributesW(wide) : 0;
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR
                                                                                          : error;
}

int system_open(const char *path, SystemOpen how, bool executable, SystemFile *file) {
    (void)executable;
    *file = SYSTEM_NO_FILE;
    if (how == SYSTEM_CREATE_UNNAMED)
        return ENOTSUP;
    if (how == SYSTEM_CREATE)
        return open_path(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, file);
    return open_path(path, how == SYSTEM_OVERWRITE ? GENERIC_WRITE : GENERIC_READ, OPEN_EXISTING,
                     file);
}

int system_close(SystemFile file) {
    return error_of(CloseHandle((HANDLE)file));
}

SystemFile system_stream(SystemStream stream) {
    static const DWORD streams[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    return (SystemFile)GetStdHandle(streams[stream]);
}

bool system_is_terminal(SystemFile file) {
    DWORD mode;
    return GetConsoleMode((HANDLE)file, &mode);
}

static uint64_t join_halves(DWORD high, DWORD low) {
    return (uint64_t)high << 32 | low;
}

static uint64_t nanoseconds(FILETIME time) {
    return 100 * join_halves(time.dwHighDateTime, time.dwLowDateTime);
}

int system_status(SystemFile file, FileStatus *status) {
    DWORD type = GetFileType((HANDLE)file);
    *status = (FileStatus){type == FILE_TYPE_PIPE ? SYSTEM_PIPE : SYSTEM_DEVICE};
    if (type != FILE_TYPE_DISK)
        return 0;
    BY_HANDLE_FILE_INFORMATION from;
    if (!GetFileInformationByHandle((HANDLE)file, &from))
        return last_error();
    *status = (FileStatus){
        from.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? SYSTEM_DIRECTORY : SYSTEM_REGULAR,
        {from.dwVolumeSerialNumber, join_halves(from.nFileIndexHigh, from.nFileIndexLow),
         join_halves(from.nFileSizeHigh, from.nFileSizeLow), nanoseconds(from.ftLastWriteTime)}};
    return 0;
}

// Opening a named pipe would use up its one connection.
int system_path_status(const char *path, FileStatus *status) {
    static const char pipes[] = "\\\\.\\pipe\\";
    *status = (FileStatus){SYSTEM_PIPE};
    if (_strnicmp(path, pipes, sizeof pipes - 1) == 0)
        return 0;
    SystemFile file;
    int error = open_path(path, 0, OPEN_EXISTING, &file);
    if (error)
        return error;
    error = system_status(file, status);
    system_close(file);
    return error;
}

bool system_names_open_file(const char *path) {
    (void)path;
    return false;
}

static int transfer(SystemFile file, uint64_t offset, char *bytes, size_t size, bool is_write,
                    size_t *done) {
    for (*done = 0; *done < size;) {
        OVERLAPPED place = {.Offset = (DWORD)(offset + *done),
                            .OffsetHigh = (DWORD)((offset + *done) >> 32)};
        OVERLAPPED *at = offset == SYSTEM_IN_ORDER ? NULL : &place;
        DWORD wanted = (DWORD)min(size - *done, LARGEST_TRANSFER), count = 0;
        if (is_write ? !WriteFile((HANDLE)file, bytes + *done, wanted, &count, at)
                     : !ReadFile((HANDLE)file, bytes + *done, wanted, &count, at)) {
            bool is_end = GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE;
            return is_end && !is_write ? 0 : last_error();
        }
        if (count == 0 && !is_write)
            break;
        if (count == 0)
            Sleep(1); // A full pipe that does not block cannot be waited for.
        *done += count;
    }
    return 0;
}

int system_read(SystemFile file, uint64_t offset, void *to, size_t size, size_t *done) {
    return transfer(file, offset, to, size, false, done);
}

int system_write(SystemFile file, uint64_t offset, const void *data, size_t size) {
    size_t done;
    return transfer(file, offset, (char *)data, size, true, &done);
}

int system_write_without_signals(SystemFile file, const void *data, size_t size) {
    return system_write(file, SYSTEM_IN_ORDER, data, size);
}

uint64_t system_file_size_limit(void) {
    return UINT64_MAX;
}

int system_set_size(SystemFile file, uint64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return error_of(SetFileInformationByHandle((HANDLE)file, FileEndOfFileInfo, &end, sizeof end));
}

int system_reserve(SystemFile file, uint64_t offset, uint64_t size) {
    (void)file, (void)offset, (void)size;
    return ENOTSUP;
}

int system_map(SystemFile file, size_t size, bool writable, char **mapping) {
    HANDLE section = CreateFileMappingW((HANDLE)file, NULL,
                                        writable ? PAGE_READWRITE : PAGE_READONLY, 0, 0, NULL);
    if (!section)
        return last_error();
    *mapping = MapViewOfFile(section, writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, size);
    int error = error_of(*mapping != NULL);
    CloseHandle(section);
    return error;
}

void system_unmap(const char *mapping, size_t size) {
    (void)size;
    UnmapViewOfFile(mapping);
}

// For pages that are not locked, this is the documented effect.
void system_drop_pages(const char *start, size_t size) {
    VirtualUnlock((void *)start, size);
}

int system_give_name(SystemFile file, const char *path) {
    (void)file, (void)path;
    return ENOTSUP;
}

// A file that is open or read-only cannot be replaced, but it can often be moved out of the way.
static int replace_by_moving_aside(const WidePath from, const WidePath to) {
    wchar_t aside[SYSTEM_PATH_SIZE + 4];
    if (!MoveFileExW(to, wcscat(wcscpy(aside, from), L".old"), 0))
        return last_error();
    int error = error_of(MoveFileExW(from, to, 0));
    if (error && MoveFileExW(aside, to, 0))
        return error;
    SetFileAttributesW(aside, FILE_ATTRIBUTE_NORMAL);
    DeleteFileW(aside);
    return error;
}

// Virus scanners and indexers hold a new file open for a moment, so a refusal is tried again.
int system_rename(const char *from, const char *to) {
    WidePath wide_from, wide_to;
    int error = widen_path(from, wide_from);
    if (error || (error = widen_path(to, wide_to)))
        return error;
    for (int attempt = 1;; attempt++) {
        error = error_of(MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING));
        if (error != EACCES && error != EBUSY)
            return error;
        int other = replace_by_moving_aside(wide_from, wide_to);
        if (!other || attempt == RENAME_ATTEMPTS)
            return other == ENOENT ? error : other;
        Sleep(RENAME_PAUSE_MS);
    }
}

void system_remove(const char *path) {
    WidePath wide;
    if (widen_path(path, wide) == 0)
        DeleteFileW(wide);
}

int system_make_directory(const char *path) {
    WidePath wide;
    int error = widen_path(path, wide);
    return error ? error : error_of(CreateDirectoryW(wide, NULL));
}

int system_current_directory(char path[SYSTEM_PATH_SIZE]) {
    WidePath wide;
    return narrow_path(GetCurrentDirectoryW(SYSTEM_PATH_SIZE, wide), wide, path);
}

int system_start_thread(pthread_t *thread, size_t stack_size, void *(*fn)(void *), void *arg) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    int error = pthread_create(thread, &attributes, fn, arg);
    pthread_attr_destroy(&attributes);
    return error;
}

// The guard pages lie within the limits.
void system_stack_bounds(uintptr_t here, uintptr_t *low, uintptr_t *high) {
    (void)here;
    GetCurrentThreadStackLimits(low, high);
    *low += 32 << 10;
}

uint64_t system_thread_id(void) {
    return GetCurrentThreadId();
}

unsigned system_cpu_count(void) {
    return (unsigned)pthread_num_processors_np();
}

bool system_has_avx2(void) {
    return __builtin_cpu_supports("avx2");
}

uint64_t system_clock_ns(void) {
    LARGE_INTEGER count, per_second;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)((__int128)count.QuadPart * 1000000000 / per_second.QuadPart);
}

uint64_t system_cpu_time_ns(void) {
    FILETIME start, end, kernel, user;
    GetProcessTimes(GetCurrentProcess(), &start, &end, &kernel, &user);
    return nanoseconds(kernel) + nanoseconds(user);
}

int system_random(void *to, size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned number;
        int error = rand_s(&number);
        if (error)
            return error;
        ((uint8_t *)to)[i] = (uint8_t)number;
    }
    return 0;
}

// For the few things that a command keeps until it ends.
static void *allocate_or_exit(size_t size) {
    void *memory = malloc(size);
    if (!memory)
        exit(1);
    return memory;
}

static char *narrow_text(const wchar_t *wide) {
    size_t size = 3 * wcslen(wide) + 1;
    char *text = allocate_or_exit(size);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL);
    return text;
}

static wchar_t *widen_text(const char *text) {
    size_t size = strlen(text) + 1;
    wchar_t *wide = allocate_or_exit(size * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, (int)size);
    return wide;
}

// The C library's own parser of the command line, which no header declares.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wgetmainargs(int *argc, wchar_t ***argv, wchar_t ***environment, int expands, int *mode);

static UINT old_code_page;

static void restore_console(void) {
    SetConsoleOutputCP(old_code_page);
}

// What a command prints is the same bytes as on Linux: UTF-8, and lines that end in \n alone.
void system_start_command(int *argc, char ***argv) {
    wchar_t **wide, **environment;
    if (__wgetmainargs(argc, &wide, &environment, 0, &(int){0}) < 0)
        exit(1);
    *argv = allocate_or_exit(((size_t)*argc + 1) * sizeof **argv);
    for (int i = 0; i <= *argc; i++)
        (*argv)[i] = i < *argc ? narrow_text(wide[i]) : NULL;

    for (SystemStream stream = SYSTEM_STDOUT; stream <= SYSTEM_STDERR; stream++) {
        _setmode((int)stream, _O_BINARY);
        HANDLE console = (HANDLE)system_stream(stream);
        DWORD mode;
        if (!GetConsoleMode(console, &mode))
            continue;
        SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        if (!old_code_page && (old_code_page = GetConsoleOutputCP()) && SetConsoleOutputCP(CP_UTF8))
            atexit(restore_console);
    }
}

// Windows does not let a mapped file be cut short.
void system_catch_faults(void (*handler)(int number)) {
    signal(SIGSEGV, handler);
}

const char *system_environment(const char *name) {
    wchar_t *wide = widen_text(name);
    const wchar_t *value = _wgetenv(wide);
    free(wide);
    return value ? narrow_text(value) : NULL;
}

int system_own_path(char path[SYSTEM_PATH_SIZE]) {
    WidePath wide;
    return narrow_path(GetModuleFileNameW(NULL, wide, SYSTEM_PATH_SIZE), wide, path);
}

int system_parent_path(char path[SYSTEM_PATH_SIZE]) {
    path[0] = '\0';
    return ENOSYS;
}

// Backslashes are doubled only before a quote.
static wchar_t *quote_argument(const char *argument) {
    char *quoted = allocate_or_exit(2 * strlen(argument) + 3), *to = quoted;
    *to++ = '"';
    for (size_t backslashes = 0;; argument++) {
        for (size_t i = 0; (*argument == '"' || !*argument) && i < backslashes; i++)
            *to++ = '\\';
        if (!*argument)
            break;
        if (*argument == '"')
            *to++ = '\\';
        backslashes = *argument == '\\' ? backslashes + 1 : 0;
        *to++ = *argument;
    }
    strcpy(to, "\"");
    return widen_text(quoted);
}

// No process can become another here, so this waits for a child and ends with its status.
int system_replace_process(const char *path, char *const *argv, const char *name,
                           const char *value) {
    size_t count = 0;
    while (argv[count])
        count++;
    const wchar_t **quoted = allocate_or_exit((count + 1) * sizeof *quoted);
    for (size_t i = 0; i <= count; i++)
        quoted[i] = i < count ? quote_argument(argv[i]) : NULL;
    if (name)
        _wputenv_s(widen_text(name), widen_text(value));
    errno = 0;
    intptr_t status = _wspawnv(_P_WAIT, widen_text(path), quoted);
    if (status == -1 && errno)
        return errno;
    exit((int)status);
}
