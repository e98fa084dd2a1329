// Reads the ELF header of an input, and refuses files for other machines by name.
#include "input/format.h"

#include "base/diag.h"

static const struct {
    uint16_t machine;
    const char *name;
} hosts[] = {
    {EM_X86_64, "x86-64"}, {EM_386, "x86"},      {EM_AARCH64, "AArch64"},  {EM_ARM, "Arm"},
    {EM_PPC64, "POWER"},   {EM_RISCV, "RISC-V"}, {EM_CUDA, "NVIDIA GPUs"}, {EM_AMDGPU, "R600"},
};

void format_report_machine(Task *task, const InputFile *file) {
    uint16_t machine = load16(file->bytes.data + offsetof(Elf64_Ehdr, e_machine));
    if (file->bytes.data[EI_DATA] != ELFDATA2LSB)
        machine = __builtin_bswap16(machine);
    const char *name = text_printf(task, "ELF machine %u", machine);
    for (size_t i = 0; i < COUNT(hosts); i++)
        if (hosts[i].machine == machine)
            name = hosts[i].name;
    diag_error(task, MSG_FOREIGN_INPUT, "%s is incompatible with elf64_amdgpu: it is for %s",
               file_label(task, file), name);
    diag_note(task, "amdgpu-ld links only AMDGPU device code; host code needs the host's linker");
}

unsigned format_identify_machine(Task *task, InputFile *file) {
    Elf64_Ehdr header;
    if (file->bytes.size < sizeof header)
        diag_fail(task, MSG_BAD_OBJECT,
                  "%s: the file is truncated: %zu bytes cannot hold an ELF header",
                  file_label(task, file), file->bytes.size);
    memcpy(&header, file->bytes.data, sizeof header);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != EM_AMDGPU ||
        header.e_ident[EI_CLASS] != ELFCLASS64) {
        format_report_machine(task, file);
        task_unwind(task);
    }
    file->target =
        (Target){header.e_ident[EI_OSABI], header.e_ident[EI_ABIVERSION], header.e_flags};
    return header.e_type;
}

void format_identify_elf(Task *task, InputFile *file) {
    unsigned type = format_identify_machine(task, file);
    if (type != ET_REL && type != ET_DYN)
        diag_fail(task, MSG_FOREIGN_INPUT,
                  "%s: ELF type %u is neither a relocatable nor a shared object; give the objects "
                  "that it was linked from",
                  file_label(task, file), type);
    file->kind = type == ET_REL ? FILE_OBJECT : FILE_SHARED;
}
