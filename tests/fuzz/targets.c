// Which piece of a case each parser reads.
#include "targets.h"

#include "base/bytes.h"

#include <stdio.h>

static bool holds(Str text, const char *part) {
    return memmem(text.data, text.size, part, strlen(part));
}

static bool is_elf(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-ld") && str_starts_with(part->bytes, STR(ELFMAG));
}

static bool is_archive(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-ld") && str_starts_with(part->bytes, STR("!<"));
}

static bool is_bundle(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-ld") &&
           (holds(part->bytes, "__CLANG_OFFLOAD_BUNDLE__") || holds(part->bytes, "CCOB"));
}

static bool is_offload_binary(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-ld") && holds(part->bytes, "\x10\xff\x10\xad");
}

static bool is_host_object(const Case *test, const Part *part) {
    return is_elf(test, part) && part->bytes.size >= sizeof(Elf64_Ehdr) &&
           load16(part->bytes.data + offsetof(Elf64_Ehdr, e_machine)) == EM_X86_64;
}

static bool is_text(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-ld") && !is_archive(test, part) &&
           !memchr(part->bytes.data, 0, part->bytes.size);
}

static bool follows(const Case *test, const char *option, const Part *part) {
    char text[256];
    snprintf(text, sizeof text, "%s%.*s", option, STR_ARG(part->name));
    return holds(test->parts[0].bytes, text);
}

static bool is_response_file(const Case *test, const Part *part) {
    return is_text(test, part) && (part == test->parts || follows(test, "\n@", part));
}

static bool is_version_script(const Case *test, const Part *part) {
    return is_text(test, part) && part != test->parts &&
           (follows(test, "version-script=", part) || follows(test, "version-script\n", part) ||
            follows(test, "-list=", part) || follows(test, "-list\n", part));
}

static bool is_script(const Case *test, const Part *part) {
    return is_text(test, part) && !is_response_file(test, part) && !is_version_script(test, part);
}

static bool is_assembly(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-as") && part != test->parts;
}

static bool is_mangled_name(const Case *test, const Part *part) {
    return case_runs(test, "demangle") && part != test->parts;
}

static bool is_baseline(const Case *test, const Part *part) {
    return is_text(test, part) && part != test->parts && follows(test, "baseline=", part);
}

static bool is_inspected(const Case *test, const Part *part) {
    return case_runs(test, "amdgpu-inspect") && part != test->parts;
}

static bool is_code_object(const Case *test, const Part *part) {
    return is_inspected(test, part) && str_starts_with(part->bytes, STR(ELFMAG)) &&
           find_section(part->bytes, ".dynsym");
}

const FuzzTarget fuzz_targets[] = {
    {"object", is_elf},
    {"archive", is_archive},
    {"bundle", is_bundle},
    {"offload-binary", is_offload_binary},
    {"host-object", is_host_object},
    {"script", is_script},
    {"version-script", is_version_script},
    {"response-file", is_response_file},
    {"metadata", is_elf, ".note"},
    {"amdgpu-info", is_elf, ".amdgpu.info"},
    {"eh-frame", is_elf, ".eh_frame"},
    {"debug-line", is_elf, ".debug_line"},
    {"debug-info", is_elf, ".debug_info"},
    {"debug-abbrev", is_elf, ".debug_abbrev"},
    {"machine-code", is_elf, ".text"},
    {"baseline", is_baseline},
    {"inspected-file", is_inspected},
    {"code-object", is_code_object},
    {"code-object-code", is_code_object, ".text"},
    {"code-object-metadata", is_code_object, ".note"},
    {"assembly", is_assembly},
    {"mangled-name", is_mangled_name},
    {NULL},
};

size_t section_header(Str elf, size_t index, Elf64_Shdr *section) {
    Elf64_Ehdr header;
    if (elf.size < sizeof header)
        return 0;
    memcpy(&header, elf.data, sizeof header);
    if (index >= header.e_shnum ||
        !range_fits(header.e_shoff, (index + 1) * sizeof *section, elf.size))
        return 0;
    size_t at = header.e_shoff + index * sizeof *section;
    memcpy(section, elf.data + at, sizeof *section);
    return range_fits(section->sh_offset, section->sh_size, elf.size) ? at : 0;
}

size_t find_section(Str elf, const char *name) {
    Elf64_Shdr names, section;
    if (elf.size < sizeof(Elf64_Ehdr) ||
        !section_header(elf, load16(elf.data + offsetof(Elf64_Ehdr, e_shstrndx)), &names))
        return 0;
    for (size_t i = load16(elf.data + offsetof(Elf64_Ehdr, e_shnum)); i--;)
        if (section_header(elf, i, &section) &&
            range_fits(section.sh_name, strlen(name) + 1, names.sh_size) &&
            memcmp(elf.data + names.sh_offset + section.sh_name, name, strlen(name) + 1) == 0)
            return i;
    return 0;
}

const Part *target_pick(const FuzzTarget *target, const Case *test, size_t start) {
    for (size_t i = 0; i < test->count; i++) {
        const Part *part = &test->parts[(start + i) % test->count];
        if (target->reads(test, part) &&
            (!target->section || find_section(part->bytes, target->section)))
            return part;
    }
    return NULL;
}

bool target_applies(const FuzzTarget *target, Str bytes) {
    Case test = case_parse(bytes);
    return target_pick(target, &test, 0);
}
