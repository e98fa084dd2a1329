// The command. It is linked statically and cannot load LLVM, so when it meets bitcode it becomes
// amdgpu-ld-lto, which starts the link again.
#include "cli/command.h"

#include "system/system.h"

#include <stdio.h>

static const char lto_program[] = "amdgpu-ld-lto";

static bool is_spent_pipe(const char *path) {
    if (!file_is_pipe(path))
        return false;
    command_error("%s is a pipe, but a link of bitcode reads its inputs twice; use a file, or "
                  "run %s in place of this command",
                  path, lto_program);
    return true;
}

static bool can_start_again(const Config *config, char **argv) {
    for (char **argument = argv + 1; *argument; argument++)
        if (**argument == '@' && is_spent_pipe(*argument + 1))
            return false;
    VEC_EACH (path, config->argument_paths)
        if (path->use == PATH_READ &&
            is_spent_pipe(config->arguments.items[path->index] + path->offset))
            return false;
    return true;
}

// Returns only if that fails. Whatever name led here, the other program lies beside this one.
static void become_lto_program(char **argv) {
    char path[SYSTEM_PATH_SIZE + sizeof lto_program] = "";
    int error = system_own_path(path);
    memcpy(path + path_directory(path).size, lto_program, sizeof lto_program);
    if (!error)
        error = system_replace_process(path, argv, NULL, NULL);
    command_error("cannot run %s, which compiles bitcode: %s", path, strerror(error));
}

int main(int argc, char **argv) {
    system_start_command(&argc, &argv);
    // Warnings wait here, and exec drops them: the second link gives them again.
    static char held[64 << 10];
    setvbuf(stderr, held, _IOFBF, sizeof held);

    Invocation invocation;
    command_start(&invocation, argc, argv);
    amdgpu_ld_status status = amdgpu_ld_link(invocation.ld);
    if (status == AMDGPU_LD_NEEDS_LTO && can_start_again(&invocation.ld->config, argv))
        become_lto_program(argv);
    return command_finish(&invocation, status);
}
