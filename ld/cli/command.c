// Gives the command's arguments to the library, and prints its messages.
#include "cli/command.h"

#include "cli/guard.h"
#include "cli/host_link.h"
#include "system/system.h"

#include <stdio.h>
#include <stdlib.h>

// Beyond this many, threads spend more time waiting for the file system than they save.
enum { MOST_DEFAULT_THREADS = 32 };

// Programs that look for ld.lld read the second word of its version line, and pass over an old one.
static const char lld_version[] = "LLD 22.0.0 compatible: ";

// Gathers text for standard error. A message goes out in one write if it fits, so that those of a
// parallel build do not mix. It needs no memory, since there may be none left.
typedef struct {
    char text[4096];
    size_t size;
} ErrorText;

static void error_flush(ErrorText *out) {
    system_write(system_stream(SYSTEM_STDERR), SYSTEM_IN_ORDER, out->text, out->size);
    out->size = 0;
}

static void error_add(ErrorText *out, Str text) {
    while (text.size) {
        size_t size = min_u64(text.size, sizeof out->text - out->size);
        memcpy(out->text + out->size, text.data, size);
        out->size += size;
        text = str_skip(text, size);
        if (text.size)
            error_flush(out);
    }
}

// A long message is cut short. Paths in it stay text.
void command_error(const char *format, ...) {
    char text[2 * SYSTEM_PATH_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    ErrorText out = {0};
    error_add(&out, STR("amdgpu-ld: error: "));
    for (Str rest = str_of(text); rest.size;) {
        size_t size = printable_prefix(rest);
        char escape[sizeof "\\x00"];
        snprintf(escape, sizeof escape, "\\x%02x", (uint8_t)rest.data[0]);
        error_add(&out, size ? (Str){rest.data, size} : str_of(escape));
        rest = str_skip(rest, size ? size : 1);
    }
    error_add(&out, STR("\n"));
    error_flush(&out);
}

// A report that is lost fails the link, like one that was meant for a file.
static void print_text(Invocation *invocation, const char *text) {
    if (invocation->has_lost_output)
        return;
    int error = system_write(system_stream(SYSTEM_STDOUT), SYSTEM_IN_ORDER, text, strlen(text));
    if (!error)
        return;
    char room[256];
    command_error("cannot write to standard output: %s",
                  system_error_text(error, room, sizeof room));
    invocation->has_lost_output = true;
    invocation->ld->sink.error_count++;
}

static void print_diagnostic(const Config *config, const amdgpu_ld_message *message) {
    bool is_colored = config->color == CHOICE_DEFAULT
                          ? system_is_terminal(system_stream(SYSTEM_STDERR))
                          : config->color == CHOICE_YES;
    bool is_error = message->level == AMDGPU_LD_ERROR;
    const char *const parts[] = {
        "amdgpu-ld: ",
        !is_colored ? ""
        : is_error  ? "\033[1;31m"
                    : "\033[1;35m",
        is_error ? "error:" : "warning:",
        is_colored ? "\033[0m " : " ",
        message->text,
        is_error ? "" : "\n>>> --no-warn=",
        is_error ? "" : message->id,
        is_error ? "\n" : " silences this\n",
    };
    ErrorText out = {0};
    for (size_t i = 0; i < COUNT(parts); i++)
        error_add(&out, str_of(parts[i]));
    error_flush(&out);
}

// For --message-records. No field can hold a NUL, so none needs quoting.
static void print_record(const char *kind, const char *id, const char *text) {
    const char *const fields[] = {kind, id, text};
    for (size_t i = 0; i < COUNT(fields); i++)
        system_write(system_stream(SYSTEM_STDOUT), SYSTEM_IN_ORDER, fields[i],
                     strlen(fields[i]) + 1);
}

static void print_message(void *user, const amdgpu_ld_message *message) {
    static const char *const levels[] = {"error", "warning", "text"};
    Invocation *invocation = user;
    // The options of a host link are not ours to judge. All have been read before the first
    // message.
    if (invocation->is_lld && !invocation->has_arguments && host_link_detect(invocation->ld))
        return;
    if (invocation->ld->config.message_records) {
        print_record(levels[message->level], message->id, message->text);
        return;
    }
    if (message->level != AMDGPU_LD_TEXT) {
        print_diagnostic(&invocation->ld->config, message);
        return;
    }
    if (invocation->is_lld && text_equal(message->id, message_name(MSG_VERSION)))
        print_text(invocation, lld_version);
    print_text(invocation, message->text);
}

void command_start(Invocation *invocation, int argc, char **argv) {
    amdgpu_ld_hooks hooks = {sizeof hooks, invocation, print_message};
    amdgpu_ld *ld = amdgpu_ld_new(&hooks);
    if (!ld) {
        command_error("out of memory");
        exit(1);
    }
    *invocation = (Invocation){ld, argc > 0 && host_link_is_lld_name(argv[0])};
    guard_mapped_files(&ld->job, "amdgpu-ld");
    amdgpu_ld_add_args(ld, argc > 0 ? (size_t)argc - 1 : 0, (const char *const *)argv + 1);
    invocation->has_arguments = true;
    invocation->is_host_link = invocation->is_lld && host_link_detect(ld);
    if (!ld->config.threads)
        ld->config.threads = (unsigned)min_u64(system_cpu_count(), MOST_DEFAULT_THREADS);
}

int command_finish(Invocation *invocation, amdgpu_ld_status status) {
    const char *name;
    for (size_t i = 0; invocation->ld->config.message_records &&
                       (name = amdgpu_ld_undefined_name(invocation->ld, i));
         i++)
        print_record("undefined", "", name);
    amdgpu_ld_free(invocation->ld);
    return status != AMDGPU_LD_OK;
}
