// Every LLVM installs libLTO.so.VERSION in the folder where its plugin is or would be, which tells
// the version without loading anything. The oldest that is new enough wins, and then the first.
#include "lto/search.h"

#include "base/diag.h"
#include "base/file.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const system_folders[] = {
    "/usr/lib/llvm-*/lib",    // Debian, Ubuntu
    "/usr/lib64/llvm*/lib64", // Fedora
    "/usr/lib/llvm*/lib",     // Arch, Alpine
    "/usr/lib/llvm/*/lib64",  // Gentoo
    "/usr/lib64",
    "/usr/lib",
    "/opt/rocm*/llvm/lib",
};

typedef struct {
    unsigned major;
    char library[PATH_MAX];
} Found;

typedef struct {
    unsigned needed; // 0 asks for the newest.
    Found best, newest;
} Search;

static void consider(Search *search, const Found *found) {
    if (found->major > search->newest.major)
        search->newest = *found;
    if (found->major >= search->needed &&
        (!search->best.major || found->major < search->best.major))
        search->best = *found;
}

static void look_in(Search *search, Str folder, const char *below) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", STR_ARG(folder), below) >= (int)sizeof path)
        return;
    DIR *dir = opendir(path);
    if (!dir)
        return;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *version = text_after(entry->d_name, "libLTO.so.");
        if (!version)
            continue;
        Found found = {(unsigned)strtoul(version, NULL, 10)};
        bool has_plugin = faccessat(dirfd(dir), "LLVMgold.so", F_OK, 0) == 0;
        if (snprintf(found.library, sizeof found.library, "%s/%s", path,
                     has_plugin ? "LLVMgold.so" : entry->d_name) < (int)sizeof found.library)
            consider(search, &found);
    }
    closedir(dir);
}

// The compiler that runs us does not always say where it is.
static void look_beside_caller(Task *task, Search *search, pid_t caller) {
    char program[PATH_MAX] = "";
    if (readlink(text_printf(task, "/proc/%d/exe", caller), program, sizeof program - 1) > 0)
        look_in(search, path_directory(program), "../lib");
}

static void look_along_path(Search *search) {
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        Str folder = {at, strcspn(at, ":")};
        if (*at == '/')
            look_in(search, folder, "/../lib");
        at += folder.size;
    }
}

static void look_in_system(Search *search) {
    for (size_t i = 0; i < COUNT(system_folders); i++) {
        glob_t matches;
        if (glob(system_folders[i], GLOB_ONLYDIR, NULL, &matches) != 0)
            continue;
        for (size_t j = 0; j < matches.gl_pathc; j++)
            look_in(search, str_of(matches.gl_pathv[j]), "");
        globfree(&matches);
    }
}

static bool is_settled(const Search *search) {
    return search->needed && search->best.major == search->needed;
}

void lto_search_advise(Task *task, Producer newest) {
    const char *version = newest.major ? text_printf(task, "%u", newest.major) : "N";
    diag_note(task,
              "install llvm-%s-linker-tools (Debian, Ubuntu) or libllvm%s (conda-forge), or name "
              "that LLVM's LLVMgold.so or libLTO with --plugin",
              version, version);
}

const char *lto_search(Task *task, const Config *config, Producer newest, pid_t caller) {
    if (config->plugin && file_exists(config->plugin))
        return config->plugin;
    Search search = {newest.major};
    if (config->plugin) {
        // clang names its plugin whether or not it has one.
        Str folder = path_directory(config->plugin);
        if (!text_equal(config->plugin + folder.size, "LLVMgold.so"))
            diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot find the LTO plugin %s", config->plugin);
        look_in(&search, folder, ".");
    }
    if (!is_settled(&search))
        look_beside_caller(task, &search, caller);
    if (!is_settled(&search))
        look_along_path(&search);
    if (!is_settled(&search))
        look_in_system(&search);

    const Found *found = search.needed ? &search.best : &search.newest;
    if (found->major)
        return arena_copy(task, str_of(found->library));
    diag_error(task, MSG_LTO_UNAVAILABLE, "%s is bitcode from %s, but %s",
               file_label(task, newest.file), newest.label,
               search.newest.major ? text_printf(task, "the newest LLVM found is %u: %s",
                                                 search.newest.major, search.newest.library)
                                   : "no LLVM was found to compile it");
    lto_search_advise(task, newest);
    task_unwind(task);
}
