// The command: arguments in, messages out, and an exit status.
#include "driver/handle.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

// Beyond this many, threads spend more time waiting for the file system than they save.
enum { MOST_DEFAULT_THREADS = 32 };

typedef struct {
    amdgpu_ld *ld;
    bool lost_output;
} Terminal;

static void print_message(void *user, const amdgpu_ld_message *message) {
    Terminal *terminal = user;
    if (message->level == AMDGPU_LD_TEXT) {
        terminal->lost_output |= fputs(message->text, stdout) < 0 || fflush(stdout) != 0;
        return;
    }
    Choice color = terminal->ld->config.color;
    bool is_colored = color == CHOICE_DEFAULT ? isatty(STDERR_FILENO) : color == CHOICE_YES;
    bool is_error = message->level == AMDGPU_LD_ERROR;
    const char *start = !is_colored ? "" : is_error ? "\033[1;31m" : "\033[1;35m";
    fprintf(stderr, "amdgpu-ld: %s%s:%s %s\n", start, is_error ? "error" : "warning",
            is_colored ? "\033[0m" : "", message->text);
    if (!is_error)
        fprintf(stderr, ">>> --no-warn=%s silences this\n", message->id);
}

static unsigned usable_cpus(void) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return MOST_DEFAULT_THREADS; // It fails only for more CPUs than the set can hold.
    return (unsigned)min_u64((unsigned)CPU_COUNT(&cpus), MOST_DEFAULT_THREADS);
}

int main(int argc, char **argv) {
    Terminal terminal = {0};
    amdgpu_ld_hooks hooks = {sizeof hooks, &terminal, print_message};
    amdgpu_ld *ld = terminal.ld = amdgpu_ld_new(&hooks);
    if (!ld) {
        fputs("amdgpu-ld: error: out of memory\n", stderr);
        return 1;
    }
    amdgpu_ld_add_args(ld, argc > 0 ? (size_t)argc - 1 : 0, (const char *const *)argv + 1);
    if (!ld->config.threads)
        ld->config.threads = usable_cpus();
    amdgpu_ld_status status = amdgpu_ld_link(ld);
    amdgpu_ld_free(ld);
    return status != AMDGPU_LD_OK || terminal.lost_output;
}
