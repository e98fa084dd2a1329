// Copies and patches the bytes of sections, and names sections in messages.
#include "model/section.h"

#include "base/diag.h"

#include <inttypes.h>

void section_copy(Task *task, const Section *section, uint64_t start, uint64_t size, void *to) {
    const InputFile *file = section->file;
    const char *data = atomic_load_explicit(&section->bytes_if_loaded, memory_order_acquire);
    if (data)
        memcpy(to, data + start, size);
    else if (size)
        file_read_again(task, file->path, &file->deferred->stamp,
                        file->headers[section->index].sh_offset + start, to, size);
}

// Threads that get here at the same moment each read a copy, and all of them use the first. The
// file is a small one, so that costs less than a lock.
const char *section_load(Task *task, const Section *section) {
    char *copy = arena_alloc(task, section->size, CACHE_LINE);
    section_copy(task, section, 0, section->size, copy);
    const char *first = NULL;
    atomic_compare_exchange_strong(&((Section *)section)->bytes_if_loaded, &first, copy);
    return first ? first : copy;
}

char *section_edit(Task *task, Section *section) {
    char *copy = arena_alloc(task, section->size, 1);
    section_copy(task, section, 0, section->size, copy);
    section_set_bytes(section, copy, section->size);
    return copy;
}

bool section_has_ordered_relocs(const Section *section) {
    for (size_t i = 1; i < section->reloc_count; i++)
        if (section_raw_reloc(section, i)->r_offset < section_raw_reloc(section, i - 1)->r_offset)
            return false;
    return true;
}

bool section_name_is_identifier(const char *name) {
    static const char allowed[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    return name[0] > '9' && !name[strspn(name, allowed)];
}

const char *section_label(Task *task, const Section *section) {
    return text_printf(task, "%s:(%s)", file_label(task, section->file), section->name);
}

const char *section_place(Task *task, const Section *section, uint64_t offset) {
    const char *text = text_printf(task, "%s:(%s+0x%" PRIx64 ")", file_label(task, section->file),
                                   section->name, offset);
    return diag_place(task, text, section, offset);
}

void section_reject_reloc(Task *task, const Section *section, size_t index) {
    const ElfReloc *raw = section_raw_reloc(section, index);
    const amdgpu_reloc *row = amdgpu_reloc_by_type(raw->r_type);
    const char *place = section_place(task, section, raw->r_offset);
    if (!row)
        diag_fail(task, MSG_UNKNOWN_RELOCATION, "%s: unknown relocation (%" PRIu32 ")", place,
                  raw->r_type);
    if (row->form == AMDGPU_RELOC_BASE)
        diag_fail(task, MSG_BAD_OBJECT, "%s: %s is for loaders, and cannot be in an object", place,
                  row->name);
    if (raw->r_symbol >= section->file->symbol_count)
        diag_fail(task, MSG_BAD_OBJECT,
                  "%s: relocation %s names symbol %" PRIu32 ", but the file has %" PRIu32, place,
                  row->name, raw->r_symbol, section->file->symbol_count);
    diag_fail(task, MSG_BAD_OBJECT,
              "%s: relocation %s lies outside the section's %" PRIu64 " bytes", place, row->name,
              section->size);
}
