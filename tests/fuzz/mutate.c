// Damage that leaves the rest of a case whole, so that it reaches the parser that it is meant for.
#include "mutate.h"

#include "base/bytes.h"
#include "grammar.h"

#include <stdio.h>
#include <stdlib.h>

enum { WINDOW = 64, SPARE_ROOM = 256 };

// clang-format off
static const char *const linker_options[] = {
    "-shared", "-r", "-pie", "--gc-sections", "--icf=all", "--icf=safe", "--emit-relocs", "-Map=map",
    "--cref", "-O0", "-O2", "-s", "-S", "-x", "-E", "-N", "-Bsymbolic", "--build-id", "--eh-frame-hdr",
    "--compress-debug-sections=zlib", "--compress-debug-sections=zstd", "--pack-dyn-relocs=relr",
    "--apply-dynamic-relocs", "-zrel", "-znotext", "-zmuldefs", "-zundefs", "-zseparate-code",
    "--unresolved-symbols=ignore-all", "--oformat=binary", "--no-check-sections", "--print-kernels",
    "--kernel-report=json", "--call-graph=dot", "--why-live=*", "--why-extract=-", "--warn-common",
    "--print-gc-sections", "--print-icf-sections", "--print-memory-usage", "--reproduce=tar",
    "--dependency-file=d", "--sort-section=name", "--undefined-glob=*", "--wrap=f", "-yf", "-t",
    "--exclude-libs=ALL", "--mcpu=gfx1100", "--mcpu=gfx90a:xnack+", "--whole-archive", "--start-lib",
    "--always-parallel",
    "--always-defer-code",
};
static const char *const assembler_options[] = {
    "-mcpu=gfx803", "-mcpu=gfx900", "-mcpu=gfx90a", "-mcpu=gfx942", "-mcpu=gfx1030", "-mcpu=gfx1100",
    "-mcpu=gfx1200", "-mcpu=gfx1250", "-triple=amdgcn-amd-amdpal", "-mattr=+real-true16",
    "-mattr=+wavefrontsize64",
};
static const uint64_t edge_values[] = {
    0, 1, 2, 3, 4, 8, 16, 0x7f, 0xff, 0xff00, 0xfff1, 0xfff2, 0xffff, INT32_MAX, 1ULL << 31,
    UINT32_MAX, 1ULL << 32, 1ULL << 40, INT64_MAX, 1ULL << 63, UINT64_MAX - 7, UINT64_MAX,
};
// clang-format on

// A case that is being changed, in a buffer of MAX_CASE_SIZE bytes.
typedef struct {
    Scrambler *scramble;
    unsigned seed;
    char *data;
    size_t size;
} Edit;

static size_t below(Edit *edit, size_t limit) {
    return limit ? (size_t)rand_r(&edit->seed) % limit : 0;
}

static bool replace(Edit *edit, Str old, Str new) {
    char *at = edit->data + (old.data - edit->data);
    if (edit->size - old.size + new.size > MAX_CASE_SIZE)
        return false;
    memmove(at + new.size, at + old.size, (size_t)(edit->data + edit->size - at) - old.size);
    memcpy(at, new.data, new.size);
    edit->size += new.size - old.size;
    return true;
}

// The copy lasts until the next call.
static Str scrambled(const Edit *edit, Str bytes, size_t growth) {
    static uint8_t copy[MAX_CASE_SIZE + SPARE_ROOM];
    memcpy(copy, bytes.data, bytes.size);
    return (Str){(char *)copy, edit->scramble(copy, bytes.size, bytes.size + growth)};
}

// Moves no byte, so that offsets stay right.
static void damage_in_place(Edit *edit, Str bytes) {
    if (!bytes.size)
        return;
    size_t width = (size_t)1 << below(edit, 4);
    Str rest = str_skip(bytes, below(edit, bytes.size) & -width), new;
    uint64_t value =
        below(edit, 2) ? edge_values[below(edit, COUNT(edge_values))] : below(edit, 24);
    if (below(edit, 3) == 0)
        new = (Str){(char *)&value, min_u64(width, rest.size)};
    else
        new = scrambled(edit, (Str){rest.data, min_u64(1 + below(edit, WINDOW), rest.size)}, 0);
    replace(edit, (Str){rest.data, new.size}, new);
}

// The new contents go to the end of the file. A note with one record keeps its framing.
static void resize_section(Edit *edit, Str elf, size_t at, Elf64_Shdr section) {
    Str old = {elf.data + section.sh_offset, section.sh_size};
    char *new = (char *)scrambled(edit, old, 0).data;
    size_t size = edit->scramble((uint8_t *)new, old.size, old.size + SPARE_ROOM / 2);
    const size_t note_start = sizeof(Elf64_Nhdr) + sizeof "AMDGPU" + 1;
    if (section.sh_type == SHT_NOTE && size > note_start && old.size > note_start) {
        store32(new + offsetof(Elf64_Nhdr, n_descsz),
                load32(old.data + offsetof(Elf64_Nhdr, n_descsz)) + (uint32_t)(size - old.size));
        memset(new + size, 0, 4);
        size = align_up(size, 4);
    }
    bool is_last =
        section.sh_offset + section.sh_size == elf.size && at + sizeof section <= section.sh_offset;
    Str end = is_last ? old : str_skip(elf, elf.size);
    section.sh_offset = (size_t)(end.data - elf.data);
    section.sh_size = size;
    if (replace(edit, end, (Str){new, size}))
        replace(edit, (Str){elf.data + at, sizeof section},
                (Str){(char *)&section, sizeof section});
}

// Gives the section another role, which chance would seldom do.
static void recast_section(Edit *edit, Str elf, size_t at, Elf64_Shdr section, size_t count) {
    static const uint32_t types[] = {SHT_PROGBITS, SHT_NOBITS,      SHT_NOTE,  SHT_STRTAB,
                                     SHT_REL,      SHT_RELA,        SHT_GROUP, SHT_INIT_ARRAY,
                                     SHT_DYNAMIC,  SHT_SYMTAB_SHNDX};
    Elf64_Shdr other;
    size_t choice = below(edit, 6);
    if (choice == 0)
        section.sh_type = types[below(edit, COUNT(types))];
    else if (choice == 1 && section_header(elf, below(edit, count), &other))
        section.sh_name = other.sh_name;
    else if (choice == 2)
        *(below(edit, 2) ? &section.sh_link : &section.sh_info) = (uint32_t)below(edit, count);
    else if (choice == 3)
        section.sh_entsize = 1 << below(edit, 4), section.sh_flags |= SHF_MERGE;
    else
        section.sh_flags ^= 1ULL << (below(edit, 8) ? below(edit, 12) : 31);
    replace(edit, (Str){elf.data + at, sizeof section}, (Str){(char *)&section, sizeof section});
}

static void damage_elf(Edit *edit, Str elf, const char *name) {
    size_t count =
        elf.size < sizeof(Elf64_Ehdr) ? 0 : load16(elf.data + offsetof(Elf64_Ehdr, e_shnum));
    size_t index = name ? find_section(elf, name) : below(edit, count), choice = below(edit, 16);
    Elf64_Shdr section, next;
    size_t at = section_header(elf, index, &section);
    // A section's relocations usually come right after it.
    if (name && choice < 3 && section_header(elf, index + 1, &next) && next.sh_info == index)
        damage_in_place(edit, (Str){elf.data + next.sh_offset, next.sh_size});
    else if (!at || (!name && choice == 0))
        damage_in_place(edit, elf);
    else if (choice == 3 || (!name && choice < 5))
        recast_section(edit, elf, at, section, count);
    else if (!name && choice < 7)
        damage_in_place(edit, (Str){elf.data + at, sizeof section});
    else if (choice < 13)
        damage_in_place(edit, (Str){elf.data + section.sh_offset, section.sh_size});
    else
        resize_section(edit, elf, at, section);
}

// Adds an option, or removes an argument.
static void change_options(Edit *edit, const Case *test) {
    Str rest = test->parts[0].bytes, line = take_line(&rest);
    size_t skipped = below(edit, 8);
    for (size_t i = 0; i < skipped && rest.size; i++)
        line = take_line(&rest);
    if (skipped && line.data > edit->data && below(edit, 3) == 0) {
        replace(edit, (Str){line.data - 1, line.size + 1}, STR(""));
        return;
    }
    char text[64];
    snprintf(text, sizeof text, "\n%s",
             case_runs(test, "amdgpu-as") ? assembler_options[below(edit, COUNT(assembler_options))]
                                          : linker_options[below(edit, COUNT(linker_options))]);
    replace(edit, str_skip(line, line.size), str_of(text));
}

static void add_input(Edit *edit, const Case *test, Str contents) {
    char mark[32], argument[32];
    snprintf(mark, sizeof mark, PART_MARK "added%zu\n", test->count);
    snprintf(argument, sizeof argument, "\nadded%zu", test->count);
    Str command = test->parts[0].bytes;
    if (replace(edit, (Str){edit->data + edit->size, 0}, str_of(mark)) &&
        replace(edit, (Str){edit->data + edit->size, 0}, contents))
        replace(edit, str_skip(command, command.size), str_of(argument));
}

static void change_script(Edit *edit, const Case *test) {
    const Part *last = &test->parts[test->count - 1];
    Str script = random_script((unsigned)below(edit, RAND_MAX));
    if (test->count > 1 && memmem(last->bytes.data, last->bytes.size, "SECTIONS", 8))
        replace(edit, last->bytes, script);
    else
        add_input(edit, test, script);
}

size_t target_mutate(const FuzzTarget *target, Scrambler *scramble, unsigned seed, char *data,
                     size_t size) {
    Edit edit = {scramble, seed, data, size};
    Case test = case_parse((Str){data, size});
    const Part *part = target_pick(target, &test, below(&edit, test.count));
    if (!part || below(&edit, 8) == 0)
        change_options(&edit, &test);
    else if (case_runs(&test, "amdgpu-ld") && below(&edit, 8) == 0)
        change_script(&edit, &test);
    else if (str_starts_with(part->bytes, STR(ELFMAG)) && below(&edit, 64))
        damage_elf(&edit, part->bytes, target->section);
    else if (memchr(part->bytes.data, 0, part->bytes.size) && below(&edit, 16))
        damage_in_place(&edit, part->bytes);
    else
        replace(&edit, part->bytes, scrambled(&edit, part->bytes, SPARE_ROOM));
    return edit.size;
}

size_t case_adopt(Str donor, unsigned seed, char *data, size_t size) {
    Edit edit = {NULL, seed, data, size};
    Case test = case_parse((Str){data, size}), other = case_parse(donor);
    if (other.count < 2 || test.count > 5)
        return size;
    Str file = other.parts[1 + below(&edit, other.count - 1)].bytes;
    if (case_runs(&test, "amdgpu-ld"))
        add_input(&edit, &test, file);
    else
        replace(&edit, (Str){data + size, 0}, file);
    return edit.size;
}
