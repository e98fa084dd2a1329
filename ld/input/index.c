// Cuts the loaded files into ranges for parallel loops. They are cut by count and by bytes, so that
// one huge object spreads over threads too.
#include "input/index.h"

enum { SECTIONS_PER_RANGE = 512, LARGE_FILE = 1 << 20 };

typedef struct {
    Link *link;
    uint32_t *first_ordinals; // By file.
    atomic_size_t loaded_relocs, split_bytes;
} Indexing;

static void add_section_ranges(Task *task, Link *link, InputFile *file) {
    if (file->bytes.size < LARGE_FILE) {
        ranges_add(task, &link->section_ranges, file, 0, file->section_count, SECTIONS_PER_RANGE);
        return;
    }
    uint64_t bytes = 0;
    for (uint32_t first = 0, end = 1; end <= file->section_count; end++) {
        bytes += file->sections[end - 1].size;
        if (bytes >= LARGE_FILE || end - first == SECTIONS_PER_RANGE ||
            end == file->section_count) {
            VEC_PUSH(task, link->section_ranges, (FileRange){file, first, end});
            first = end;
            bytes = 0;
        }
    }
}

static void number_sections(Task *task, void *arg, size_t item) {
    (void)task;
    Indexing *indexing = arg;
    const FileRange *range = &indexing->link->section_ranges.items[item];
    uint32_t ordinal = indexing->first_ordinals[range->file->ordinal] + range->first;
    size_t relocs = 0, bytes = 0;
    RANGE_EACH_SECTION (section, range) {
        section->ordinal = ordinal++;
        if (!section_is_live(section))
            continue;
        if (section->flags & SHF_ALLOC)
            relocs += section->reloc_count;
        if (section->kind != SECTION_PLAIN || section->flags & SHF_COMPRESSED)
            bytes += section->flags & SHF_COMPRESSED ? 20 * section->size : section->size;
    }
    if (relocs)
        indexing->loaded_relocs += relocs;
    if (bytes)
        indexing->split_bytes += bytes;
}

void index_files(Task *task, Link *link) {
    Indexing indexing = {link, RAW_ARRAY(task, uint32_t, link->objects.count)};
    for (uint32_t i = 0; i < link->objects.count; i++) {
        InputFile *file = link->objects.items[i];
        file->ordinal = i;
        indexing.first_ordinals[i] = (uint32_t)link->section_count;
        link->section_count += file->section_count;
        link->symbol_count += file->symbol_count;
        link->global_count += file->symbol_count - file->first_global;
        add_section_ranges(task, link, file);
        ranges_add(task, &link->symbol_ranges, file, 1, file->symbol_count, SYMBOLS_PER_RANGE);
    }
    if (link->section_count > INT32_MAX || link->symbol_count > INT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, "the inputs have more than %d sections or symbols",
                  INT32_MAX);
    parallel_for(task, link->section_ranges.count, link->section_count * 15, number_sections,
                 &indexing);
    link->loaded_reloc_count = indexing.loaded_relocs;
    link->split_bytes = indexing.split_bytes;
}
