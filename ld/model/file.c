// Names input files for messages, and the files that one target of a device link writes.
#include "model/file.h"

#include "base/buffer.h"

const char *file_label(Task *task, const InputFile *file) {
    return file->archive ? text_printf(task, "%s(%s)", file->archive, file->name) : file->name;
}

const char *path_with_target(Task *task, const char *path, const char *target) {
    const char *name = path + path_directory(path).size, *dot = strrchr(name, '.');
    size_t stem = dot && dot != name ? (size_t)(dot - path) : strlen(path);
    Buffer text = {0};
    buffer_printf(task, &text, "%.*s.", (int)stem, path);
    for (const char *at = target; *at; at++)
        VEC_PUSH(task, text, *at == ':' ? '_' : *at);
    buffer_add_text(task, &text, path + stem);
    return buffer_text(task, &text);
}

const char *path_for_target(Task *task, const Config *config, const char *path) {
    return config->offload_target && !text_equal(path, "-")
               ? path_with_target(task, path, config->offload_target)
               : path;
}
