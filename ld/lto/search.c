// Chooses the LLVM that compiles the bitcode, from the names of its libraries and without loading
// any of them.
//
// The calling compiler's own LLVM wins if it is new enough, because the compiler passes options
// that only it may know. Of the others, the oldest that is new enough is the nearest to the one
// that made the bitcode.
#include "lto/search.h"

#include "base/diag.h"
#include "base/file.h"
#include "system/system.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// A compiler may run the linker through a script or a wrapper of its own.
enum { MOST_GENERATIONS = 4 };
static const char *const compilers[] = {"clang", "flang", "rustc"};

static const char *const system_folders[] = {
    "/usr/lib/llvm-*/lib",    // Debian, Ubuntu
    "/usr/lib64/llvm*/lib64", // Fedora
    "/usr/lib/llvm*/lib",     // Arch, Alpine
    "/usr/lib/llvm/*/lib64",  // Gentoo
    "/usr/lib64",
    "/usr/lib",
    "/opt/rocm*/llvm/lib",
};

static const char plugin_name[] = "LLVMgold.so";

// How the names start that go on with a version, best first. Where both of the first two exist, the
// second may be a linker script.
static const char *const library_prefixes[] = {"libLLVM.so.", "libLLVM-", "libLTO.so."};
enum { RANK_OF_LIBLTO = 2 };

typedef struct {
    unsigned major; // 0 if there is none.
    const char *path;
    size_t rank; // The index of its prefix.
    const char *liblto;
} Library;

typedef struct {
    unsigned needed; // 0 if the bitcode does not say.
    Library best, newest;
} Search;

static void close_folder(void *state) {
    DIR *folder = *(DIR **)state;
    if (folder)
        closedir(folder);
}

static bool is_better(const Library *library, const Library *other) {
    if (library->major != other->major)
        return library->major > other->major;
    return library->rank != other->rank ? library->rank < other->rank
                                        : strcmp(library->path, other->path) < 0;
}

// The newest LLVM in the folder. Its plugin, which does the most, stands for it if there is one.
static Library look_in(Task *task, const char *path) {
    DIR **folder = task_defer(task, close_folder, sizeof(DIR *));
    *folder = opendir(path);
    Library found = {0}, liblto = {0};
    for (const struct dirent *entry; *folder && (entry = readdir(*folder));) {
        for (size_t rank = 0; rank < COUNT(library_prefixes); rank++) {
            const char *version = text_after(entry->d_name, library_prefixes[rank]);
            if (!version || !strstr(entry->d_name, ".so"))
                continue;
            Library library = {(unsigned)strtoul(version, NULL, 10),
                               text_printf(task, "%s/%s", path, entry->d_name), rank};
            if (!library.major || !file_exists(library.path))
                continue;
            if (is_better(&library, &found))
                found = library;
            if (rank == RANK_OF_LIBLTO && is_better(&library, &liblto))
                liblto = library;
        }
    }
    close_folder(folder);
    *folder = NULL;
    const char *plugin = text_printf(task, "%s/%s", path, plugin_name);
    if (found.major && file_exists(plugin))
        found.path = plugin;
    else if (liblto.major == found.major)
        found.liblto = liblto.path;
    return found;
}

// Returns whether the folder's LLVM is new enough.
static bool consider(Task *task, Search *search, const char *folder) {
    Library found = look_in(task, folder);
    if (found.major > search->newest.major)
        search->newest = found;
    if (!found.major || found.major < search->needed)
        return false;
    if (!search->best.major ||
        (search->needed ? found.major < search->best.major : found.major > search->best.major))
        search->best = found;
    return true;
}

// 0 if it is unknown. The field before the parent is the state, and before that the name in
// brackets, which may hold anything.
static pid_t parent_of(Task *task, pid_t process) {
    SystemFile file;
    if (system_open(text_printf(task, "/proc/%d/stat", process), SYSTEM_READ, false, &file))
        return 0;
    char status[128] = "";
    size_t size = 0;
    system_read(file, SYSTEM_IN_ORDER, status, sizeof status - 1, &size);
    system_close(file);
    const char *name_end = strrchr(status, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static bool is_compiler(const char *program) {
    for (size_t i = 0; i < COUNT(compilers); i++)
        if (strstr(program + path_directory(program).size, compilers[i]))
            return true;
    return false;
}

// The nearest compiler among the programs that led to this one; else the parent, whatever it is.
static const char *calling_program(Task *task) {
    const char *parent = NULL;
    pid_t process = getppid();
    for (int generation = 0; generation < MOST_GENERATIONS && process > 0; generation++) {
        char *program = NEW_ARRAY(task, char, PATH_MAX);
        if (readlink(text_printf(task, "/proc/%d/exe", process), program, PATH_MAX - 1) <= 0)
            break;
        if (is_compiler(program))
            return program;
        parent = parent ? parent : program;
        process = parent_of(task, process);
    }
    return parent;
}

static bool consider_beside(Task *task, Search *search, Str programs) {
    return consider(task, search, path_join(task, programs, "../lib")) ||
           consider(task, search, path_join(task, programs, "../lib64"));
}

static bool is_exact(const Search *search) {
    return search->needed && search->best.major == search->needed;
}

static void consider_path(Task *task, Search *search) {
    for (const char *at = getenv("PATH"); at && *at && !is_exact(search); at += *at == ':') {
        Str folder = {at, strcspn(at, ":")};
        if (*at == '/')
            consider_beside(task, search, folder);
        at += folder.size;
    }
}

static void free_matches(void *matches) {
    globfree(matches);
}

static void consider_system(Task *task, Search *search) {
    for (size_t i = 0; i < COUNT(system_folders) && !is_exact(search); i++) {
        glob_t *matches = task_defer(task, free_matches, sizeof *matches);
        if (glob(system_folders[i], GLOB_ONLYDIR, NULL, matches) == 0)
            for (size_t j = 0; j < matches->gl_pathc; j++)
                consider(task, search, matches->gl_pathv[j]);
    }
}

void lto_search_advise(Task *task, Producer newest) {
    const char *version = newest.major ? text_printf(task, "%u", newest.major) : "N";
    diag_note(task,
              "install llvm-%s-linker-tools (Debian, Ubuntu) or libllvm%s (conda-forge), or name "
              "that LLVM's LLVMgold.so, libLLVM or libLTO with --plugin",
              version, version);
}

FoundLlvm lto_search(Task *task, const Config *config, Producer newest) {
    if (config->plugin && file_exists(config->plugin))
        return (FoundLlvm){config->plugin, NULL, "named by --plugin"};
    Search search = {newest.major};
    if (config->plugin) {
        // clang names its plugin whether or not it has one.
        Str folder = path_directory(config->plugin);
        if (!text_equal(config->plugin + folder.size, plugin_name))
            diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot find the LTO plugin %s", config->plugin);
        if (consider(task, &search,
                     folder.size ? arena_copy(task, (Str){folder.data, folder.size - 1}) : "."))
            return (FoundLlvm){search.best.path, search.best.liblto,
                               "in the folder that --plugin names"};
    }
    const char *caller = calling_program(task);
    if (caller && consider_beside(task, &search, path_directory(caller)))
        return (FoundLlvm){search.best.path, search.best.liblto,
                           text_printf(task, "beside %s", caller)};
    consider_path(task, &search);
    consider_system(task, &search);
    if (search.best.major)
        return (FoundLlvm){search.best.path, search.best.liblto,
                           newest.major ? "the oldest found that can read the bitcode"
                                        : "the newest found"};
    diag_error(task, MSG_LTO_UNAVAILABLE, "%s is bitcode from %s, but %s",
               file_label(task, newest.file), newest.label,
               search.newest.major ? text_printf(task, "the newest LLVM found is %u: %s",
                                                 search.newest.major, search.newest.path)
                                   : "no LLVM was found to compile it");
    lto_search_advise(task, newest);
    task_unwind(task);
}
