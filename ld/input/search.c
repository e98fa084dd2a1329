// Finds the files that -l, -T and scripts name. The directories are those of -L, then those of
// SEARCH_DIR.
#include "input/search.h"

#include "base/file.h"

static size_t directory_count(const Link *link) {
    const Config *config = link->config;
    return config->library_dirs.count +
           (config->no_search_dirs ? 0 : link->script.search_dirs.count);
}

static const char *directory_at(Task *task, const Link *link, size_t index) {
    const TextVec *options = &link->config->library_dirs;
    return script_under_sysroot(task, &link->script,
                                index < options->count
                                    ? options->items[index]
                                    : link->script.search_dirs.items[index - options->count]);
}

// The first directory with any of the names wins.
static const char *search_directories(Task *task, const Link *link, const char *const *names,
                                      size_t count) {
    for (size_t i = 0; i < directory_count(link); i++) {
        Str directory = str_of(directory_at(task, link, i));
        for (size_t n = 0; n < count; n++) {
            const char *path = path_join(task, directory, names[n]);
            if (file_exists(path))
                return path;
        }
    }
    return NULL;
}

const char *search_library(Task *task, const Link *link, const char *name, bool is_static) {
    if (name[0] == ':')
        return search_directories(task, link, (const char *[]){name + 1}, 1);
    const char *names[] = {text_printf(task, "lib%s.so", name), text_printf(task, "lib%s.a", name)};
    size_t first = is_static || link->config->relocatable;
    return search_directories(task, link, names + first, COUNT(names) - first);
}

const char *search_file(Task *task, const Link *link, const char *name) {
    return file_exists(name) ? name : search_directories(task, link, &name, 1);
}

const char *search_script_input(Task *task, const Link *link, const ScriptInput *input) {
    const char *name = script_under_sysroot(task, &link->script, input->name);
    // A script that is installed in the sysroot names files as the target sees them.
    const char *sysroot = link->config->sysroot;
    if (sysroot && path_is_absolute(input->name) &&
        text_after(input->place.source->name, sysroot)) {
        const char *inside = text_printf(task, "%s%s", sysroot, input->name);
        if (file_exists(inside))
            return inside;
    }
    const char *beside = path_join(task, path_directory(input->place.source->name), name);
    return file_exists(beside) ? beside : search_file(task, link, name);
}

void search_explain(Task *task, const Link *link) {
    for (size_t i = 0; i < directory_count(link); i++)
        diag_note(task, "searched %s", directory_at(task, link, i));
    diag_note(task, "add its directory with -L");
}
