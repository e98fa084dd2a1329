// Refuses the host's ELF files by name, in a build without libelf.
#include "container/host_elf.h"

#include "base/diag.h"

HostFile host_elf_read(const Reader *reader, const char *const *prefixes) {
    (void)prefixes;
    diag_error(reader->task, MSG_FOREIGN_INPUT,
               "%s is a file for the host, and this build cannot read those: it has no libelf",
               reader->label);
    diag_note(reader->task, "compile with --offload-device-only to get the device code alone");
    task_unwind(reader->task);
}

FileParts host_elf_write(Task *task, const NewSection *sections, size_t count, size_t names_index) {
    (void)sections, (void)count, (void)names_index;
    diag_fail(task, MSG_UNSUPPORTED_OPTION,
              "--oformat=hip-host is not supported by this build: it has no libelf");
}
