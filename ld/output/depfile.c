// --dependency-file: a rule that Make and Ninja both read.
#include "output/report_parts.h"

static void add_path(Task *task, Buffer *out, const char *path) {
    size_t backslashes = 0;
    for (const char *at = path; *at; at++) {
        if (*at == ' ' || *at == '#' || *at == ':')
            for (size_t i = 0; i <= backslashes; i++)
                VEC_PUSH(task, *out, '\\');
        else if (*at == '$')
            VEC_PUSH(task, *out, '$');
        backslashes = *at == '\\' ? backslashes + 1 : 0;
        VEC_PUSH(task, *out, *at);
    }
}

// Make and Ninja share no escape for these, and Make would run what follows some of them.
static void check_path(Task *task, const char *path) {
    if (str_has_control(str_of(path)) || strpbrk(path, ";|") || strstr(path, "!=") ||
        str_ends_with(str_of(path), STR("\\")))
        diag_error(task, MSG_BAD_DEPENDENCY,
                   "--dependency-file cannot name '%s': a rule has no way to escape a control "
                   "character, ';', '|', '!=' or a final backslash",
                   path);
}

// Make takes a line for an assignment if '=' comes in its first name, or in the first after the
// colon.
static bool looks_assigned(const char *path) {
    return strchr(path, '=');
}

static TextVec list_inputs(Task *task, const Link *link) {
    TextVec paths = {0};
    StrMap seen = {0};
    VEC_EACH (path, link->files_read) {
        void **slot = strmap_slot(task, &seen, str_of(*path));
        if (*slot)
            continue;
        *slot = (void *)*path;
        check_path(task, *path);
        VEC_PUSH(task, paths, *path);
        if (looks_assigned(paths.items[0]) && !looks_assigned(*path)) {
            paths.items[paths.count - 1] = paths.items[0];
            paths.items[0] = *path;
        }
    }
    return paths;
}

// Ninja reads these rightly, and would not read Make's escapes.
static void check_for_make(Task *task, const char *output, const TextVec *inputs) {
    const char *culprit = strpbrk(output, "=%")                               ? output
                          : inputs->count && looks_assigned(inputs->items[0]) ? inputs->items[0]
                                                                              : NULL;
    if (!culprit)
        return;
    diag_warn(task, MSG_MAKE_DEPENDENCY,
              "--dependency-file: Ninja can read the rule, but Make would misread '%s'", culprit);
    diag_note(task,
              "for Make, keep '=' and '%%' out of the output's path, and '=' out of some input's");
}

Buffer depfile_text(Task *task, const Link *link) {
    check_path(task, link->output_path);
    TextVec inputs = list_inputs(task, link);
    Buffer out = {0};
    if (task->error_count)
        return out;
    check_for_make(task, link->output_path, &inputs);
    add_path(task, &out, link->output_path);
    VEC_PUSH(task, out, ':');
    VEC_EACH (path, inputs) {
        buffer_add_text(task, &out, " \\\n ");
        add_path(task, &out, *path);
    }
    VEC_PUSH(task, out, '\n');
    // Empty rules, so that Make goes on when an input has been deleted.
    VEC_EACH (path, inputs) {
        if (looks_assigned(*path))
            continue;
        VEC_PUSH(task, out, '\n');
        add_path(task, &out, *path);
        buffer_add_text(task, &out, ":\n");
    }
    return out;
}
