// What several passes do to a link: name places, and add symbols, sections and reports.
#include "model/link.h"

#include "base/demangle.h"

#include <inttypes.h>

void ranges_add(Task *task, FileRangeVec *ranges, InputFile *file, uint32_t first, uint32_t end,
                uint32_t longest) {
    for (uint64_t at = first; at < end; at += longest)
        VEC_PUSH(task, *ranges,
                 (FileRange){file, (uint32_t)at, (uint32_t)min_u64(at + longest, end)});
}

typedef struct {
    Link *link;
    SectionFn *fn;
    void *arg;
} SectionLoop;

static void visit_list(Task *task, const SectionLoop *loop, const SectionVec *sections) {
    VEC_EACH (section, *sections)
        if (section_state(*section) != SECTION_DISCARDED)
            loop->fn(task, loop->arg, *section);
}

static void visit_range(Task *task, void *arg, size_t item) {
    const SectionLoop *loop = arg;
    const Link *link = loop->link;
    if (item == link->section_ranges.count) {
        visit_list(task, loop, &link->commons);
        visit_list(task, loop, &link->made_sections);
        return;
    }
    RANGE_EACH_SECTION (section, &link->section_ranges.items[item])
        if (section_state(section) != SECTION_DISCARDED)
            loop->fn(task, loop->arg, section);
}

void link_for_sections(Task *task, Link *link, uint64_t cost, SectionFn *fn, void *arg) {
    parallel_for(task, link->section_ranges.count + 1, cost, visit_range,
                 &(SectionLoop){link, fn, arg});
}

const char *link_name_label(Task *task, const Link *link, const char *name) {
    return link->config->no_demangle ? name : demangle(task, name);
}

const char *link_symbol_label(Task *task, const Link *link, const InputFile *file, uint32_t index) {
    Referent referent = referent_of(file, index);
    if (referent.is_section && referent.section)
        return referent.section->name;
    return link_name_label(task, link,
                           referent.global ? referent.global->name : file_symbol_name(file, index));
}

const char *link_place(Task *task, const Link *link, const Section *section, uint64_t offset) {
    const InputFile *file = section->file;
    for (uint32_t i = 1; file->elf_symbols && i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        if (offset - raw->st_value < raw->st_size && file_symbol_section(file, i) == section)
            return diag_place(
                task,
                text_printf(task, "%s:(%s %s: %s+0x%" PRIx64 ")", file_label(task, file),
                            ELF64_ST_TYPE(raw->st_info) == STT_FUNC ? "function" : "symbol",
                            link_name_label(task, link, file_symbol_name(file, i)), section->name,
                            offset),
                section, offset);
    }
    return section_place(task, section, offset);
}

void link_adopt(Task *task, Link *link, Symbol *symbol) {
    InputFile *internal = link->internal;
    if (symbol->file == internal)
        return;
    if (internal->symbol_count == link->internal_capacity)
        internal->globals = internal->targets =
            vec_grow(task, internal->globals, internal->symbol_count, &link->internal_capacity, 1,
                     sizeof(Symbol *));
    symbol->file = internal;
    symbol->index = internal->symbol_count++;
    internal->globals[symbol->index] = symbol;
}

Synthetic *link_new_section(Task *task, Link *link, const char *name, uint32_t type, uint32_t flags,
                            uint64_t align) {
    Synthetic *made = NEW(task, Synthetic);
    made->section = (Section){.file = link->internal,
                              .name = name,
                              .type = type,
                              .flags = flags,
                              .align_log2 = (uint8_t)__builtin_ctzll(align),
                              .kind = SECTION_SYNTHETIC,
                              .ordinal = (uint32_t)link->section_count++};
    made->part_count = 1;
    return made;
}

Synthetic *link_add_section(Task *task, Link *link, const char *name, uint32_t type, uint32_t flags,
                            uint64_t align) {
    Synthetic *made = link_new_section(task, link, name, type, flags, align);
    VEC_PUSH(task, link->made_sections, &made->section);
    return made;
}

void link_report_blocks(Task *task, Link *link, MessageId id, const char *path, BufferVec blocks) {
    if (!text_equal(path, "-")) {
        VEC_PUSH(task, link->reports, (Report){path, blocks});
        return;
    }
    VEC_EACH (block, blocks)
        diag_text(task, id, *block);
}

void link_report(Task *task, Link *link, MessageId id, const char *path, Buffer text) {
    BufferVec blocks = {0};
    VEC_PUSH(task, blocks, text);
    link_report_blocks(task, link, id, path, blocks);
}
