// Parses a shared object that is an input: .dynsym, the versions of its definitions, and .dynamic.
#include "input/shared.h"

#include "input/tables.h"

#include <inttypes.h>

static const char *string_at(Task *task, const InputFile *file, Str strings, uint64_t offset) {
    if (offset >= strings.size)
        tables_reject(task, file, "offset %" PRIu64 " is outside the dynamic string table", offset);
    return strings.data + offset;
}

static void read_dynamic(Task *task, InputFile *file, uint32_t index) {
    const ElfSection *header = &file->headers[index];
    Str strings = tables_strings(task, file, header->sh_link);
    const char *entry = tables_contents(file, header).data;
    uint32_t count = tables_record_count(task, file, index, sizeof(Elf64_Dyn));
    for (; count && load64(entry) != DT_NULL; count--, entry += sizeof(Elf64_Dyn)) {
        if (load64(entry) == DT_SONAME)
            file->shared->soname = string_at(task, file, strings, load64(entry + 8));
        file->shared->has_dependencies |= load64(entry) == DT_NEEDED;
    }
}

static void read_record(Task *task, const InputFile *file, Str table, uint64_t at, void *record,
                        size_t size) {
    if (!range_fits(at, size, table.size))
        tables_reject(task, file, "a version definition lies outside its section");
    memcpy(record, table.data + at, size);
}

// By version index.
static TextVec read_version_names(Task *task, const InputFile *file, const ElfSection *header) {
    Str table = tables_contents(file, header);
    Str strings = tables_strings(task, file, header->sh_link);
    TextVec names = {0};
    for (uint64_t at = 0;;) {
        Elf64_Verdef definition;
        Elf64_Verdaux first_name;
        read_record(task, file, table, at, &definition, sizeof definition);
        read_record(task, file, table, at + definition.vd_aux, &first_name, sizeof first_name);
        while (names.count <= definition.vd_ndx)
            VEC_PUSH(task, names, NULL);
        if (!(definition.vd_flags & VER_FLG_BASE))
            names.items[definition.vd_ndx] = string_at(task, file, strings, first_name.vda_name);
        if (!definition.vd_next)
            return names;
        at += definition.vd_next;
    }
}

static void read_versions(Task *task, InputFile *file, uint32_t versym, uint32_t verdef) {
    if (tables_record_count(task, file, versym, sizeof(uint16_t)) != file->symbol_count)
        tables_reject(task, file, ".gnu.version does not have one entry per symbol");
    TextVec names = read_version_names(task, file, &file->headers[verdef]);
    const char *versions = tables_contents(file, &file->headers[versym]).data;
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        unsigned version = load16(versions + sizeof(uint16_t) * i);
        file->shared->is_superseded[i] = version & VERSION_HIDDEN;
        version &= ~(unsigned)VERSION_HIDDEN;
        file->shared->version_names[i] = version < names.count ? names.items[version] : NULL;
    }
}

void shared_parse(Task *task, InputFile *file, const char *default_soname) {
    tables_read_headers(task, file);
    file->shared = NEW(task, SharedInfo);
    file->shared->soname = default_soname;
    file->shared->is_needed = !file->mode.as_needed;
    uint32_t versym = 0, verdef = 0;
    for (uint32_t i = 1; i < file->header_count; i++) {
        uint32_t type = file->headers[i].sh_type;
        if (type == SHT_DYNSYM)
            tables_read_symbols(task, file, i);
        else if (type == SHT_DYNAMIC)
            read_dynamic(task, file, i);
        else if (type == SHT_GNU_versym)
            versym = i;
        else if (type == SHT_GNU_verdef)
            verdef = i;
    }
    file->shared->version_names = NEW_ARRAY(task, const char *, file->symbol_count);
    file->shared->is_superseded = NEW_ARRAY(task, bool, file->symbol_count);
    if (versym && verdef)
        read_versions(task, file, versym, verdef);
    file->is_parsed = true;
}
