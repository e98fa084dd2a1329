// Gives the command's arguments to the library, and prints its messages.
#include "cli/command.h"

#include "cli/guard.h"
#include "system/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// Beyond this many, threads spend more time waiting for the file system than they save.
enum { MOST_DEFAULT_THREADS = 32 };

// A report that is lost fails the link, like one that was meant for a file.
static void print_text(Invocation *invocation, const char *text) {
    fflush(stderr);
    if (ferror(stdout) || (fputs(text, stdout) >= 0 && fflush(stdout) == 0))
        return;
    command_error("cannot write to standard output: %s", strerror(errno));
    invocation->ld->sink.error_count++;
}

static void print_message(void *user, const amdgpu_ld_message *message) {
    Invocation *invocation = user;
    if (text_equal(message->id, message_name(MSG_NEEDS_LTO)))
        return; // main sees to that.
    if (message->level == AMDGPU_LD_TEXT) {
        print_text(invocation, message->text);
        return;
    }
    Choice color = invocation->ld->config.color;
    bool is_colored = color == CHOICE_DEFAULT ? system_is_terminal(system_stream(SYSTEM_STDERR))
                                              : color == CHOICE_YES;
    bool is_error = message->level == AMDGPU_LD_ERROR;
    const char *start = !is_colored ? "" : is_error ? "\033[1;31m" : "\033[1;35m";
    fprintf(stderr, "amdgpu-ld: %s%s:%s %s\n", start, is_error ? "error" : "warning",
            is_colored ? "\033[0m" : "", message->text);
    if (is_error)
        fflush(stderr);
    else
        fprintf(stderr, ">>> --no-warn=%s silences this\n", message->id);
}

// There may be no memory left, so a long message is cut short. Paths in it stay text.
void command_error(const char *format, ...) {
    char text[2 * SYSTEM_PATH_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fputs("amdgpu-ld: error: ", stderr);
    for (Str rest = str_of(text); rest.size;) {
        size_t size = printable_prefix(rest);
        if (size)
            fwrite(rest.data, 1, size, stderr);
        else
            fprintf(stderr, "\\x%02x", (uint8_t)rest.data[size++]);
        rest = str_skip(rest, size);
    }
    fputc('\n', stderr);
}

void command_start(Invocation *invocation, int argc, char **argv) {
    amdgpu_ld_hooks hooks = {sizeof hooks, invocation, print_message};
    amdgpu_ld *ld = amdgpu_ld_new(&hooks);
    if (!ld) {
        command_error("out of memory");
        exit(1);
    }
    *invocation = (Invocation){ld};
    guard_mapped_files(&ld->job, "amdgpu-ld");
    amdgpu_ld_add_args(ld, argc > 0 ? (size_t)argc - 1 : 0, (const char *const *)argv + 1);
    if (!ld->config.threads)
        ld->config.threads = (unsigned)min_u64(system_cpu_count(), MOST_DEFAULT_THREADS);
}

int command_finish(Invocation *invocation, amdgpu_ld_status status) {
    amdgpu_ld_free(invocation->ld);
    return status != AMDGPU_LD_OK;
}
