// Names input files in messages.
#include "model/file.h"

#include "base/buffer.h"

const char *file_label(Task *task, const InputFile *file) {
    return file->archive ? text_printf(task, "%s(%s)", file->archive, file->name) : file->name;
}
