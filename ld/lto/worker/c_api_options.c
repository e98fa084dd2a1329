// Gives LLVM its options through the C API, and notices the bad ones.
//
// The API's parser returns no result, and passes over an unknown option in silence. It does print a
// complaint if a known option has a bad value. So each option is tried in a child process, with
// values that none accepts: if LLVM complains it knows the option, and otherwise it does not.
#include "lto/worker/c_api.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void parse(Task *task, const char *const *options, size_t count) {
    TextVec arguments = {0};
    VEC_PUSH(task, arguments, "LLVM");
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(task, arguments, options[i]);
    llvm.ParseCommandLineOptions((int)arguments.count, arguments.items, "");
}

static void print_and_exit(const char *text) {
    fputs(text, stderr);
    _exit(1);
}

// What LLVM prints when it parses the options.
static const char *complaint_about(Task *task, const char *const *options, size_t count) {
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot start a process to compile bitcode: %s",
                  diag_strerror(task, errno));
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        llvm.InstallFatalErrorHandler(print_and_exit);
        parse(task, options, count);
        _exit(0);
    }
    close(ends[1]);
    Buffer text = {0};
    char part[512];
    for (ssize_t size; (size = read(ends[0], part, sizeof part)) > 0;)
        buffer_add(task, &text, part, (size_t)size);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return buffer_text(task, &text);
}

// A number, a flag or a choice refuses the first value, and a text refuses to have none.
static bool is_known(Task *task, Str name) {
    const char *const tries[] = {text_printf(task, "%.*s=(", STR_ARG(name)),
                                 arena_copy(task, name)};
    return *complaint_about(task, &tries[0], 1) || *complaint_about(task, &tries[1], 1);
}

void c_api_set_options(Task *task, TextVec options) {
    if (!options.count)
        return;
    VEC_EACH (option, options)
        if (**option == '-' && !is_known(task, (Str){*option, strcspn(*option, "=")}))
            diag_fail(task, MSG_LTO_FAILED, "%s does not know the LLVM option %s", worker.path,
                      *option);
    const char *complaint = complaint_about(task, options.items, options.count);
    if (strstr(complaint, "LLVM: for the "))
        llvm_fail(strstr(complaint, "for the "));
    parse(task, options.items, options.count);
}
