// Magic numbers, and the ELF header.
#include "input/format.h"

#include "base/diag.h"

static const struct {
    Str magic;
    Format format;
} magics[] = {
    {{ELFMAG, SELFMAG}, FORMAT_ELF},
    {{"!<arch>\n", 8}, FORMAT_ARCHIVE},
    {{"!<thin>\n", 8}, FORMAT_ARCHIVE},
    {{"BC\xc0\xde", 4}, FORMAT_BITCODE},
    {{"\xde\xc0\x17\x0b", 4}, FORMAT_BITCODE},
    {{"__CLANG_OFFLOAD_BUNDLE__", 24}, FORMAT_BUNDLE},
    {{"CCOB", 4}, FORMAT_BUNDLE},
    // UTF-16 is taken for text, so that the script reader can say what is wrong with it.
    {{"\xff\xfe", 2}, FORMAT_TEXT},
    {{"\xfe\xff", 2}, FORMAT_TEXT},
};

static const struct {
    uint16_t machine;
    const char *name;
} hosts[] = {
    {EM_X86_64, "x86-64"}, {EM_386, "x86"},      {EM_AARCH64, "AArch64"},  {EM_ARM, "Arm"},
    {EM_PPC64, "POWER"},   {EM_RISCV, "RISC-V"}, {EM_CUDA, "NVIDIA GPUs"}, {EM_AMDGPU, "R600"},
};

Format format_of(Str bytes) {
    for (size_t i = 0; i < COUNT(magics); i++)
        if (str_starts_with(bytes, magics[i].magic))
            return magics[i].format;
    for (size_t i = 0; i < min_u64(bytes.size, 256); i++) {
        uint8_t c = (uint8_t)bytes.data[i];
        if ((c < ' ' && (c < '\t' || c > '\r')) || c == 0x7f)
            return FORMAT_UNKNOWN;
    }
    return bytes.size ? FORMAT_TEXT : FORMAT_UNKNOWN;
}

static _Noreturn void reject_machine(Task *task, const InputFile *file, uint16_t machine) {
    const char *name = text_printf(task, "ELF machine %u", machine);
    for (size_t i = 0; i < COUNT(hosts); i++)
        if (hosts[i].machine == machine)
            name = hosts[i].name;
    diag_error(task, MSG_FOREIGN_INPUT, "%s is incompatible with elf64_amdgpu: it is for %s",
               file_label(task, file), name);
    diag_note(task, "amdgpu-ld links only AMDGPU device code; host code needs the host's linker");
    task_unwind(task);
}

void format_identify_elf(Task *task, InputFile *file) {
    Elf64_Ehdr header;
    if (file->bytes.size < sizeof header)
        diag_fail(task, MSG_BAD_OBJECT,
                  "%s: the file is truncated: %zu bytes cannot hold an ELF header",
                  file_label(task, file), file->bytes.size);
    memcpy(&header, file->bytes.data, sizeof header);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        reject_machine(task, file, __builtin_bswap16(header.e_machine));
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_CLASS] != ELFCLASS64)
        reject_machine(task, file, header.e_machine);
    if (header.e_type != ET_REL && header.e_type != ET_DYN)
        diag_fail(task, MSG_FOREIGN_INPUT,
                  "%s: ELF type %u is neither a relocatable nor a shared object; give the objects "
                  "that it was linked from",
                  file_label(task, file), header.e_type);
    file->kind = header.e_type == ET_REL ? FILE_OBJECT : FILE_SHARED;
    file->target =
        (Target){header.e_ident[EI_OSABI], header.e_ident[EI_ABIVERSION], header.e_flags};
}
