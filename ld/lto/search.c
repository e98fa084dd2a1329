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
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// A compiler may run the linker through a script or a wrapper of its own.
enum { MOST_GENERATIONS = 4 };
static const char *const compilers[] = {"clang", "flang", "rustc"};

// Each stands for FOLDER/PREFIX*BELOW. glob would bring all of NSS into the static command.
static const struct {
    const char *folder, *prefix, *below;
} system_folders[] = {
    {"/usr/lib", "llvm", "/lib"},     // Debian, Ubuntu, Arch, Alpine
    {"/usr/lib64", "llvm", "/lib64"}, // Fedora
    {"/usr/lib/llvm", "", "/lib64"},  // Gentoo
    {"/usr", "lib", ""},
    {"/opt", "rocm", "/llvm/lib"},
};

static const char plugin_name[] = "LLVMgold.so";

typedef struct {
    unsigned major; // 0 if there is none.
    const char *path;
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

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The names in the folder that start with `prefix`, sorted.
static TextVec list_folder(Task *task, const char *path, const char *prefix) {
    DIR **folder = task_defer(task, close_folder, sizeof(DIR *));
    *folder = opendir(path);
    TextVec names = {0};
    for (const struct dirent *entry; *folder && (entry = readdir(*folder));)
        if (entry->d_name[0] != '.' && text_after(entry->d_name, prefix))
            VEC_PUSH(task, names, arena_copy(task, str_of(entry->d_name)));
    close_folder(folder);
    *folder = NULL;
    VEC_SORT(names, compare_names);
    return names;
}

// Of the shared libraries whose names go on from `prefix` with a version, the newest.
static Library newest_named(Task *task, const char *folder, TextVec names, const char *prefix) {
    Library newest = {0};
    VEC_EACH (name, names) {
        const char *version = strstr(*name, ".so") ? text_after(*name, prefix) : NULL;
        unsigned major = version ? (unsigned)strtoul(version, NULL, 10) : 0;
        const char *path = path_join(task, str_of(folder), *name);
        if (major > newest.major && file_exists(path))
            newest = (Library){major, path};
    }
    return newest;
}

// The newest LLVM in the folder. Its plugin, which does the most, stands for it if there is one.
static Library look_in(Task *task, const char *folder) {
    TextVec names = list_folder(task, folder, "libL");
    Library found = newest_named(task, folder, names, "libLLVM.so.");
    // This is the name up to LLVM 17. Later it may be a linker script, as in Rust's toolchain.
    Library old_style = newest_named(task, folder, names, "libLLVM-");
    Library liblto = newest_named(task, folder, names, "libLTO.so.");
    found = old_style.major > found.major ? old_style : found;
    found = liblto.major > found.major ? liblto : found;
    const char *plugin = path_join(task, str_of(folder), plugin_name);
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

// A compiler's own library may have no version in its name. Its version is checked once it is
// loaded, so it is taken only from the compiler's folder.
static bool consider_own(Task *task, Search *search, const char *folder) {
    static const char *const names[] = {plugin_name, "libLLVM.so", "libLTO.so"};
    if (look_in(task, folder).major)
        return consider(task, search, folder);
    for (size_t i = 0; i < COUNT(names) && !search->best.path; i++) {
        const char *path = path_join(task, str_of(folder), names[i]);
        search->best.path = file_exists(path) ? path : NULL;
    }
    return search->best.path;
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

static void consider_system(Task *task, Search *search) {
    for (size_t i = 0; i < COUNT(system_folders) && !is_exact(search); i++) {
        TextVec names = list_folder(task, system_folders[i].folder, system_folders[i].prefix);
        VEC_EACH (name, names)
            consider(task, search,
                     text_printf(task, "%s/%s%s", system_folders[i].folder, *name,
                                 system_folders[i].below));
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
        if (consider_own(task, &search,
                         folder.size ? arena_copy(task, (Str){folder.data, folder.size - 1}) : "."))
            return (FoundLlvm){search.best.path, search.best.liblto,
                               "in the folder that --plugin names"};
    }
    const char *caller = calling_program(task);
    if (caller &&
        (consider_beside(task, &search, path_directory(caller)) ||
         (is_compiler(caller) &&
          consider_own(task, &search, path_join(task, path_directory(caller), "../lib")))))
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
