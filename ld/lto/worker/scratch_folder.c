// The folder for the temporary files of LLVM's plugin.
//
// The worker cannot promise to remove it, since it may crash or be killed. A child does that when a
// socket from the worker closes. The child has a session of its own, so it also outlives a signal
// to the whole build's process group.
#include "lto/worker/worker.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOLDERS_OPEN_AT_ONCE = 8 };

static struct {
    pid_t process;
    int line;
} cleaner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where) {
    (void)status, (void)type, (void)where;
    remove(path);
    return 0;
}

// The child makes the folder too, so that it never exists without someone to remove it.
static _Noreturn void keep_folder(int line, char *path) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    int error = mkdtemp(path) ? 0 : errno;
    channel_send(line, (Frame){FRAME_DONE, (uint32_t)error, str_of(path)});
    char none;
    while (read(line, &none, 1) > 0) {
    }
    if (!error)
        nftw(path, remove_entry, FOLDERS_OPEN_AT_ONCE, FTW_DEPTH | FTW_PHYS);
    _exit(0);
}

const char *scratch_folder_make(Task *task) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *pattern = arena_copy(task, str_of(text_printf(task, "%s/amdgpu-ld.XXXXXX", parent)));
    int ends[2];
    pid_t process = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (process < 0)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot start a process to compile bitcode: %s",
                  diag_strerror(task, errno));
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0)
        keep_folder(ends[1], pattern);
    cleaner.line = ends[0];
    cleaner.process = process;

    Frame made = {.number = EPIPE};
    if (!channel_receive(task, cleaner.line, &made) || made.number)
        diag_fail(task, MSG_LTO_UNAVAILABLE,
                  "cannot make a folder in %s for compiled bitcode: %s; set TMPDIR to another",
                  parent, diag_strerror(task, (int)made.number));
    if (setenv("TMPDIR", made.bytes.data, true) != 0)
        task_out_of_memory(task);
    return made.bytes.data;
}

void scratch_folder_remove(void) {
    if (!cleaner.process)
        return;
    close(cleaner.line);
    waitpid(cleaner.process, NULL, 0);
    cleaner.process = 0;
}
