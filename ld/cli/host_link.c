// Hands a host link on to the real lld.
//
// A HIP build finds us through a folder that holds the names ld.lld and lld. A clang that links the
// host with lld too, as AMD's does, then sends both kinds of link here.
#include "cli/host_link.h"

#include "base/file.h"
#include "cli/command.h"
#include "input/bitcode.h"
#include "system/system.h"

// The programs that the link has been handed to so far, each between newlines. One of them may be
// this program, or another copy of it, which then goes on with the next.
static const char tried_variable[] = "AMDGPU_LD_HANDED_ON";

static Str program_name(const char *program) {
    Str name = str_of(program + path_directory(program).size);
    return str_ends_with(name, STR(".exe")) ? (Str){name.data, name.size - 4} : name;
}

bool host_link_is_lld_name(const char *program) {
    Str name = program_name(program);
    return str_equal(name, STR("lld")) || str_ends_with(name, STR("ld.lld"));
}

static bool is_host_object(const char *path) {
    SystemFile file;
    if (file_is_pipe(path) || system_open(path, SYSTEM_READ_AT_ONCE, false, &file))
        return false;
    Elf64_Ehdr header = {0};
    size_t size = 0;
    system_read(file, 0, &header, sizeof header, &size);
    system_close(file);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine != EM_AMDGPU;
}

static bool names_device(const Config *config) {
    const char *processor = bitcode_option(config, "mcpu=");
    VEC_EACH (argument, config->arguments)
        if (str_ends_with(str_of(*argument), STR("elf64_amdgpu")) ||
            str_ends_with(str_of(*argument), STR("hip-host")) || strstr(*argument, "-offload-arch"))
            return true;
    return config->mcpu || (processor && text_after(processor, "gfx"));
}

// Compilers name the host's emulation with -m. A line without one goes by its first file, as it
// does in ld.lld.
bool host_link_detect(const amdgpu_ld *ld) {
    const Config *config = &ld->config;
    const char *const *arguments = config->arguments.items;
    if (ld->parser.is_host_link ||
        (config->arguments.count >= 2 && text_equal(arguments[0], "-flavor") &&
         !text_equal(arguments[1], "gnu")))
        return true;
    VEC_EACH (input, config->inputs)
        if (input->kind == INPUT_PATH)
            return is_host_object(input->name) && !names_device(config);
    return false;
}

typedef struct {
    char **argv;
    const char *tried;
} Attempts;

// Either name may be the real one: lld takes its manner from argv[0], not from its file.
static void try_folder(Task *task, Attempts *attempts, Str folder) {
    static const char *const names[] = {"ld.lld", "lld"};
    const char *suffix = system_is_windows ? ".exe" : "";
    for (size_t i = 0; i < COUNT(names) && folder.size; i++) {
        const char *path = path_join(task, folder, text_printf(task, "%s%s", names[i], suffix));
        if (!file_exists(path) || strstr(attempts->tried, text_printf(task, "\n%s\n", path)))
            continue;
        attempts->tried = text_printf(task, "%s%s\n", attempts->tried, path);
        const char *name =
            str_equal(program_name(attempts->argv[0]), STR("lld")) ? "lld" : "ld.lld";
        attempts->argv[0] =
            (char *)path_join(task, folder, text_printf(task, "%s%s", name, suffix));
        system_replace_process(path, attempts->argv, tried_variable, attempts->tried);
    }
}

static void try_list(Task *task, Attempts *attempts, const char *variable) {
    for (const char *at = system_environment(variable); at && *at; at += *at != '\0') {
        Str folder = {at, strcspn(at, system_is_windows ? ";" : ":")};
        try_folder(task, attempts, folder);
        at += folder.size;
    }
}

// A shell or a build tool in the system's folder has nothing to do with the lld beside it.
static bool may_have_own_lld(const char *program) {
    return !str_equal(path_directory(program), STR("/usr/bin/")) || strstr(program, "clang");
}

// The compiler's own comes first: the one in PATH may be far older.
static void try_all(Task *task, void *argv) {
    const char *tried = system_environment(tried_variable);
    Attempts attempts = {argv, tried ? tried : "\n"};
    char caller[SYSTEM_PATH_SIZE];
    if (system_parent_path(caller) == 0 && may_have_own_lld(caller))
        try_folder(task, &attempts, path_directory(caller));
    try_list(task, &attempts, "COMPILER_PATH");
    try_list(task, &attempts, "PATH");
}

void host_link_hand_on(amdgpu_ld *ld, char **argv) {
    task_run(&ld->task, try_all, argv);
    command_error("this is a host link, and amdgpu-ld links only AMDGPU code (elf64_amdgpu); it "
                  "found no other ld.lld beside the compiler, in COMPILER_PATH or in PATH to hand "
                  "it to; install lld, or choose another linker for the host with -fuse-ld=");
}
