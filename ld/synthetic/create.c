// Creates the linker's own sections, still empty. Each has a row, in the order in which the default
// layout has those of equal rank.
#include "synthetic/create.h"

#include "synthetic/build_id.h"
#include "target/note.h"

typedef enum { IF_FINAL, IF_DYNAMIC, IF_SYMTAB, ALWAYS } Need;

typedef struct {
    size_t field; // In Synthetics.
    const char *name;
    uint32_t type, flags;
    uint8_t align, entsize;
    Need need;
    bool keep_if_empty; // Its size is known only after the layout has been ordered.
} Row;

#define AT(field) offsetof(Synthetics, field)
enum { A = SHF_ALLOC, WA = SHF_WRITE | SHF_ALLOC };

// clang-format off
static const Row rows[] = {
    {AT(build_id),      ".note.gnu.build-id", SHT_NOTE,        A,  4, 0,  ALWAYS},
    {AT(dynsym),        ".dynsym",            SHT_DYNSYM,      A,  8, 24, IF_DYNAMIC},
    {AT(versym),        ".gnu.version",       SHT_GNU_versym,  A,  2, 2,  IF_DYNAMIC},
    {AT(verdef),        ".gnu.version_d",     SHT_GNU_verdef,  A,  4, 0,  IF_DYNAMIC},
    {AT(verneed),       ".gnu.version_r",     SHT_GNU_verneed, A,  4, 0,  IF_DYNAMIC},
    {AT(gnu_hash),      ".gnu.hash",          SHT_GNU_HASH,    A,  8, 0,  IF_DYNAMIC},
    {AT(hash),          ".hash",              SHT_HASH,        A,  4, 4,  IF_DYNAMIC},
    {AT(dynamic),       ".dynamic",           SHT_DYNAMIC,     WA, 8, 16, IF_DYNAMIC, true},
    {AT(dynstr),        ".dynstr",            SHT_STRTAB,      A,  1, 0,  IF_DYNAMIC},
    {AT(rela_dyn),      ".rela.dyn",          SHT_RELA,        A,  8, 24, IF_DYNAMIC},
    {AT(relr_dyn),      ".relr.dyn",          SHT_RELR,        A,  8, 8,  IF_DYNAMIC},
    {AT(eh_frame_hdr),  ".eh_frame_hdr",      SHT_PROGBITS,    A,  4, 0,  IF_FINAL},
    {AT(eh_frame),      ".eh_frame",          SHT_PROGBITS,    A,  1, 0,  IF_FINAL},
    {AT(got),           ".got",               SHT_PROGBITS,    WA, 8, 0,  IF_FINAL},
    {AT(relro_padding), ".relro_padding",     SHT_NOBITS,      WA, 1, 0,  IF_FINAL, true},
    {AT(debug_link),    ".gnu_debuglink",     SHT_PROGBITS,    0,  4, 0,  IF_FINAL},
    {AT(symtab),        ".symtab",            SHT_SYMTAB,      0,  8, 24, IF_SYMTAB, true},
    {AT(shstrtab),      ".shstrtab",          SHT_STRTAB,      0,  1, 0,  ALWAYS, true},
    {AT(strtab),        ".strtab",            SHT_STRTAB,      0,  1, 0,  IF_SYMTAB, true},
};
// clang-format on

static bool is_switched_off(const Link *link, size_t field) {
    const Config *config = link->config;
    const Script *script = &link->script;
    bool pads_relro = script->has_relro_end || !(script->has_sections || script->phdrs.count);
    return (field == AT(build_id) && build_id_kind(config) == BUILD_ID_NONE) ||
           (field == AT(debug_link) && !config->split_debug) ||
           (field == AT(gnu_hash) && config->hash_style == HASH_SYSV) ||
           (field == AT(hash) && config->hash_style == HASH_GNU) ||
           (field == AT(relr_dyn) && !config->pack_relr) ||
           (field == AT(eh_frame_hdr) && !config->eh_frame_hdr) ||
           (field == AT(relro_padding) &&
            (config->no_relro || config->binary_output || !pads_relro));
}

static void connect(const Link *link) {
    const Synthetics *made = &link->synthetic;
    const struct {
        Synthetic *from, *to;
    } links[] = {
        {made->dynsym, made->dynstr},  {made->versym, made->dynsym},   {made->verdef, made->dynstr},
        {made->verneed, made->dynstr}, {made->gnu_hash, made->dynsym}, {made->hash, made->dynsym},
        {made->dynamic, made->dynstr}, {made->rela_dyn, made->dynsym}, {made->symtab, made->strtab},
    };
    for (size_t i = 0; i < COUNT(links); i++)
        if (links[i].from)
            links[i].from->linked = &links[i].to->section;
}

static void adjust_to_options(Link *link) {
    const Config *config = link->config;
    Synthetics *made = &link->synthetic;
    if (made->dynamic && config->z_rodynamic)
        made->dynamic->section.flags = SHF_ALLOC;
    if (made->rela_dyn && config->dynamic_rel) {
        made->rela_dyn->section.name = ".rel.dyn";
        made->rela_dyn->section.type = SHT_REL;
        made->rela_dyn->section.entsize = sizeof(Elf64_Rel);
    }
}

static void add_comment(Task *task, Link *link) {
    static const char text[] = "Linker: amdgpu-ld " AMDGPU_LD_VERSION;
    Section *comment =
        &link_add_section(task, link, ".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1)
             ->section;
    comment->kind = SECTION_MERGE;
    section_set_bytes(comment, text, sizeof text);
    comment->entsize = 1;
}

// https://systemd.io/ELF_PACKAGE_METADATA/
static void add_package_note(Task *task, Link *link, Str json) {
    static const char owner[] = "FDO";
    const uint32_t type = 0xcafe1a7e;
    size_t size = note_header_size(owner) + align_up(json.size + 1, NOTE_ALIGN);
    char *bytes = NEW_ARRAY(task, char, size);
    note_write_header(bytes, owner, type, json.size + 1);
    memcpy(bytes + note_header_size(owner), json.data, json.size);
    Synthetic *note =
        link_add_section(task, link, ".note.package", SHT_NOTE, SHF_ALLOC, NOTE_ALIGN);
    section_set_bytes(&note->section, bytes, size);
}

void create_synthetic(Task *task, Link *link) {
    const Config *config = link->config;
    const bool needs[] = {
        [IF_FINAL] = !config->relocatable,
        [IF_DYNAMIC] = link->is_dynamic,
        // ROCr finds kernels in .symtab, so even a stripped code object has a small one.
        [IF_SYMTAB] = config->strip != STRIP_ALL || config_keeps_relocations(config) ||
                      link->target.os_abi == ELFOSABI_AMDGPU_HSA,
        [ALWAYS] = true,
    };
    if (config->split_debug && (config->relocatable || config->binary_output))
        diag_fail(task, MSG_CONFLICTING_OPTIONS, "--split-debug and %s may not be used together",
                  config->relocatable ? "-r" : "--oformat=binary");
    if (!config->relocatable)
        add_comment(task, link);
    for (const Row *row = rows; row < rows + COUNT(rows); row++) {
        if (!needs[row->need] || is_switched_off(link, row->field))
            continue;
        Synthetic *made =
            link_add_section(task, link, row->name, row->type, row->flags, row->align);
        made->section.entsize = row->entsize;
        made->keep_if_empty = row->keep_if_empty;
        *(Synthetic **)((char *)&link->synthetic + row->field) = made;
    }
    if (config->package_metadata.size)
        add_package_note(task, link, config->package_metadata);
    if (config->gdb_index || config->debug_names) {
        diag_warn(task, MSG_NO_DEBUG_INDEX, "%s: the index is left out",
                  config->gdb_index ? "--gdb-index" : "--debug-names");
        diag_note(task, "a debugger works without it, and only takes longer to start");
    }
    // So that a script's .bss is writable and takes no room in the file even if no input has one.
    if (!config->relocatable && (link->script.commands.count || link->script.overwrites.count))
        link_add_section(task, link, ".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1);
    connect(link);
    adjust_to_options(link);
}
