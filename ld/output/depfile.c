// --dependency-file: a rule that Make and Ninja both read.
#include "output/report_parts.h"

// No escape for these works in both, and Make would run what follows them.
static bool can_be_written(const char *path) {
    return !strpbrk(path, "\n\r\t;") && !strstr(path, "!=");
}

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

static void check_path(Task *task, const char *path) {
    if (!can_be_written(path))
        diag_error(task, "bad-dependency",
                   "--dependency-file cannot name '%s': a rule has no way to escape a line break, "
                   "a tab, ';' or '!='",
                   path);
}

Buffer depfile_text(Task *task, const Link *link) {
    Buffer out = {0}, empty_rules = {0};
    StrMap seen = {0};
    check_path(task, link->output_path);
    add_path(task, &out, link->output_path);
    VEC_PUSH(task, out, ':');
    VEC_EACH (path, link->files_read) {
        void **slot = strmap_slot(task, &seen, str_of(*path));
        if (*slot)
            continue;
        *slot = (void *)*path;
        check_path(task, *path);
        buffer_add_text(task, &out, " \\\n ");
        add_path(task, &out, *path);
        // So that Make goes on when an input has been deleted.
        VEC_PUSH(task, empty_rules, '\n');
        add_path(task, &empty_rules, *path);
        buffer_add_text(task, &empty_rules, ":\n");
    }
    VEC_PUSH(task, out, '\n');
    buffer_add(task, &out, empty_rules.items, empty_rules.count);
    return task->error_count ? (Buffer){0} : out;
}
