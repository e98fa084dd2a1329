// amdgpu-ld-lto: the command, with a host for LLVM. LLVM may crash or call exit at any point, so
// the link runs in a child, and the parent removes the temporary files whatever happens.
#include "cli/command.h"
#include "lto/host.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOLDERS_OPEN_AT_ONCE = 8 };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where) {
    (void)status, (void)type, (void)where;
    remove(path);
    return 0;
}

static int run_link(int argc, char **argv, const char *folder, ChildState *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (setenv("TMPDIR", folder, true) != 0) {
        command_error("out of memory");
        return 1;
    }
    Invocation invocation;
    command_start(&invocation, argc, argv);
    lto_host_attach(invocation.ld, shared);
    return command_finish(&invocation, amdgpu_ld_link(invocation.ld));
}

// Returns the child's status. A signal to stop ends the child, and is left in `stopped_by`.
static int await_child(pid_t child, const sigset_t *signals, int *stopped_by) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int received = sigwaitinfo(signals, NULL);
        if (received > 0 && received != SIGCHLD) {
            *stopped_by = received;
            kill(child, SIGKILL);
        }
    }
    return status;
}

static int report_end(int status, const ChildState *shared) {
    const char *culprit = shared->is_in_llvm ? shared->library : "the link";
    if (WIFSIGNALED(status))
        command_error("%s crashed: %s", culprit, strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) && shared->is_in_llvm)
        command_error("%s gave up with status %d", culprit, WEXITSTATUS(status));
    return status != 0;
}

// Signals that the caller ignores, as nohup does, stay ignored.
static sigset_t awaited_signals(void) {
    static const int stops[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, stops[i]);
    }
    return signals;
}

int main(int argc, char **argv) {
    sigset_t signals = awaited_signals(), before;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/amdgpu-ld.XXXXXX", parent);
    ChildState *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || !mkdtemp(folder)) {
        command_error("cannot make a folder in %s for compiled bitcode: %s; set TMPDIR to another",
                      parent, strerror(errno));
        return 1;
    }
    shared->caller = getppid();

    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return run_link(argc, argv, folder, shared);
    }
    if (child < 0)
        command_error("cannot start a process to compile bitcode: %s", strerror(errno));
    int stopped_by = 0, status = child < 0 ? 0 : await_child(child, &signals, &stopped_by);
    nftw(folder, remove_entry, FOLDERS_OPEN_AT_ONCE, FTW_DEPTH | FTW_PHYS);
    if (stopped_by)
        raise(stopped_by);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child < 0 || report_end(status, shared);
}
