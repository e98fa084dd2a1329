// Tells files apart by their first bytes.
#include "container/format.h"

#include "target/elf.h"

static const struct {
    Str magic;
    Format format;
} magics[] = {
    {{"!<arch>\n", 8}, FORMAT_ARCHIVE},
    {{"!<thin>\n", 8}, FORMAT_ARCHIVE},
    {{"BC\xc0\xde", 4}, FORMAT_BITCODE},
    {{"\xde\xc0\x17\x0b", 4}, FORMAT_BITCODE},
    {{"__CLANG_OFFLOAD_BUNDLE__", 24}, FORMAT_BUNDLE},
    {{"CCOB", 4}, FORMAT_BUNDLE},
    {{"\x10\xff\x10\xad", 4}, FORMAT_OFFLOAD_BINARY},
    // UTF-16 is taken for text, so that the script reader can say what is wrong with it.
    {{"\xff\xfe", 2}, FORMAT_TEXT},
    {{"\xfe\xff", 2}, FORMAT_TEXT},
};

static bool is_for_host(Str elf) {
    return elf.size >= sizeof(Elf64_Ehdr) &&
           load16(elf.data + offsetof(Elf64_Ehdr, e_machine)) != EM_AMDGPU;
}

Format format_of(Str bytes) {
    if (str_starts_with(bytes, STR(ELFMAG)))
        return is_for_host(bytes) ? FORMAT_HOST_ELF : FORMAT_ELF;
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
