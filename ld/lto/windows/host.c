// On Windows the command has no worker to hold LLVM, so it refuses bitcode.
#include "lto/host.h"

#include "base/diag.h"

static void refuse(Task *task, Link *link, InputFile *file) {
    (void)link;
    diag_error(task, MSG_LTO_UNAVAILABLE,
               "%s is LLVM bitcode, which amdgpu-ld cannot compile on Windows",
               file_label(task, file));
    diag_note(task, "compile it to an object first: leave out -flto, or run clang -c or llc on it");
    task_unwind(task);
}

const struct LtoHost lto_host = {refuse};
