// Cuts the output into parts, and makes their bytes. Small sections go together into one part and
// large ones are cut, so the number of parts follows the size of the output, not of its tables.
#include "output/parts.h"

enum { CHUNKS_PER_FILE = 32, LARGEST_CHUNK = 2 << 20 };

void contents_add_bytes(Task *task, Contents *contents, uint64_t offset, Str bytes) {
    while (bytes.size) {
        uint64_t size = min_u64(PART_SIZE - offset % PART_SIZE, bytes.size);
        VEC_PUSH(task, contents->parts, (Part){offset, size, PART_BYTES, .bytes = bytes.data});
        bytes = str_skip(bytes, size);
        offset += size;
    }
}

// Ends the range near the next multiple of PART_SIZE in the file, where no field is cut in two. The
// section starts at `offset`.
static void end_range(SectionRange *range, uint64_t offset) {
    const Section *section = range->section;
    range->end =
        min_u64(range->start + PART_SIZE - (offset + range->start) % PART_SIZE, section->size);
    uint32_t low = range->first_reloc, high = section->reloc_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (section_raw_reloc(section, middle)->r_offset < range->end)
            low = middle + 1;
        else
            high = middle;
    }
    // Fields may overlap, so the last one to start is not always the last one to end.
    while (low > range->first_reloc &&
           section_raw_reloc(section, low - 1)->r_offset + sizeof(uint64_t) > range->end)
        low--;
    for (; low < section->reloc_count; low++) {
        const ElfReloc *record = section_raw_reloc(section, low);
        if (record->r_offset >= range->end)
            break;
        const amdgpu_reloc *row = amdgpu_reloc_by_type(record->r_type);
        range->end =
            min_u64(max_u64(range->end, record->r_offset + (row ? row->bytes : 0)), section->size);
    }
    range->end_reloc = range->end == section->size ? section->reloc_count : low;
}

static SectionRange whole_range(const Section *section) {
    return (SectionRange){section, 0, section->size, 0, section->reloc_count};
}

// Null unless the section's bytes come from a function.
static const Synthetic *writer_of(const Section *section) {
    const Synthetic *made = (const Synthetic *)section;
    return section->kind == SECTION_SYNTHETIC && made->write ? made : NULL;
}

static uint64_t made_part_offset(const Synthetic *made, size_t index) {
    return made->part_offsets ? made->part_offsets[index] : index * made->section.size;
}

static void add_section(Task *task, Contents *contents, const Section *section, uint64_t offset) {
    const Synthetic *made = writer_of(section);
    for (size_t i = 0; made && i < made->part_count; i++) {
        uint64_t start = made_part_offset(made, i), size = made_part_offset(made, i + 1) - start;
        if (size)
            VEC_PUSH(task, contents->parts,
                     (Part){offset + start, size, PART_MADE, .made = {made, i}});
    }
    if (made || !section_has_bytes(section))
        return;
    SectionRange range = whole_range(section);
    bool is_cut = section->size > PART_SIZE && section_has_ordered_relocs(section);
    do {
        if (is_cut)
            end_range(&range, offset);
        VEC_PUSH(task, contents->parts,
                 (Part){offset + range.start, range.end - range.start, PART_RANGE, .range = range});
        range.start = range.end;
        range.first_reloc = range.end_reloc;
    } while (range.start < section->size);
}

static uint64_t end_of(const Section *section) {
    return section->offset + section->size;
}

// How many of the sections end at or before `limit`, which is an offset in their output section.
static size_t count_within(Section *const *sections, size_t count, uint64_t limit) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (end_of(sections[middle]) <= limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// The pattern starts afresh at `origin`, the end of the last input section.
static void add_fill(Task *task, Contents *contents, uint32_t fill, uint64_t origin, uint64_t start,
                     uint64_t end) {
    unsigned turn = 8 * ((start - origin) % sizeof fill);
    for (; fill && start < end; start += PART_SIZE)
        VEC_PUSH(task, contents->parts,
                 (Part){start, min_u64(PART_SIZE, end - start), PART_FILL,
                        fill >> turn | fill << (-turn & 31)});
}

void contents_add_output(Task *task, Contents *contents, const OutputSection *output,
                         uint64_t offset) {
    if (output->compressed.count) {
        VEC_EACH (block, output->compressed) {
            contents_add_bytes(task, contents, offset, *block);
            offset += block->size;
        }
        return;
    }
    uint64_t origin = offset, done = offset;
    VEC_EACH (at, output->statements) {
        const Statement *statement = *at;
        if (statement->kind == STATEMENT_DATA) {
            uint64_t start = offset + (statement->address - output->address);
            add_fill(task, contents, output->fill, origin, done, start);
            contents_add_bytes(task, contents, start,
                               (Str){(const char *)&statement->data, statement->size});
            done = start + statement->size;
        }
        for (size_t first = 0, count; first < statement->members.count; first += count) {
            Section *const *members = statement->members.items + first;
            uint64_t start = offset + members[0]->offset;
            add_fill(task, contents, output->fill, origin, done, start);
            count = output->fill ? 0
                                 : count_within(members, statement->members.count - first,
                                                members[0]->offset + PART_SIZE - start % PART_SIZE);
            if (count)
                VEC_PUSH(task, contents->parts,
                         (Part){start, end_of(members[count - 1]) - members[0]->offset,
                                PART_SECTIONS, .sections = {members, count}});
            else
                add_section(task, contents, members[count++], start);
            origin = done = offset + end_of(members[count - 1]);
        }
    }
    add_fill(task, contents, output->fill, origin, done, offset + output->size);
}

static void render_section(Task *task, const Link *link, const Section *section, char *to) {
    const Synthetic *made = writer_of(section);
    if (made) {
        for (size_t i = 0; i < made->part_count; i++)
            if (made_part_offset(made, i + 1) > made_part_offset(made, i))
                made->write(task, link, made, i, to + made_part_offset(made, i));
    } else if (section_has_bytes(section)) {
        SectionRange range = whole_range(section);
        relocate_range(task, link, &range, to);
    } else {
        memset(to, 0, section->size);
    }
}

// Neighbours in the output come from different files, so each starts with a chain of cache misses:
// the section, then its bytes, records and file, then the file's table. This asks for one statement
// of the chain for each of three sections ahead, which saves a sixth of the writing on real code.
static void prefetch_sections(Section *const *next, size_t count) {
    enum { FAR = 6, FIRST_BYTES = 4 * CACHE_LINE };
    if (count <= FAR)
        return;
    prefetch_range(next[FAR], sizeof(Section));
    const Section *near = next[2];
    const char *bytes = near->bytes_if_loaded;
    if (bytes)
        prefetch_range(bytes, min_u64(near->size, FIRST_BYTES));
    if (near->reloc_count) {
        prefetch_range(near->relocs, min_u64(near->reloc_count * sizeof(Elf64_Rel), FIRST_BYTES));
        prefetch(&near->file->first_global);
        prefetch(&near->file->debug_targets);
    }
    if (next[1]->reloc_count && next[1]->file->debug_targets)
        prefetch(next[1]->file->debug_targets);
}

static void render_sections(Task *task, const Link *link, Section *const *sections, size_t count,
                            char *to) {
    uint64_t origin = sections[0]->offset, done = origin;
    for (size_t i = 0; i < count; i++) {
        const Section *section = sections[i];
        prefetch_sections(sections + i, count - i);
        if (section->offset > done)
            memset(to + (done - origin), 0, section->offset - done);
        render_section(task, link, section, to + (section->offset - origin));
        done = end_of(section);
    }
}

void contents_render_part(Task *task, const Contents *contents, size_t index, char *to) {
    const Link *link = contents->link;
    const Part *part = &contents->parts.items[index];
    switch (part->kind) {
    case PART_BYTES:
        memcpy(to, part->bytes, part->size);
        break;
    case PART_FILL:
        for (size_t i = 0; i < part->size; i++)
            to[i] = (char)(part->fill >> 8 * (i % sizeof part->fill));
        break;
    case PART_SECTIONS:
        render_sections(task, link, part->sections.items, part->sections.count, to);
        break;
    case PART_RANGE:
        relocate_range(task, link, &part->range, to);
        break;
    case PART_MADE:
        part->made.section->write(task, link, part->made.section, part->made.index, to);
        break;
    }
    if (contents->hashes)
        contents->hashes[index] = XXH3_128bits_withSeed(to, part->size, part->offset);
}

// Where the first `count` parts end.
static uint64_t end_of_parts(const Contents *contents, size_t count) {
    const Part *parts = contents->parts.items;
    return count ? parts[count - 1].offset + parts[count - 1].size : 0;
}

IndexVec contents_chunks(Task *task, const Contents *contents) {
    const Part *parts = contents->parts.items;
    uint64_t size = end_of_parts(contents, contents->parts.count) / CHUNKS_PER_FILE;
    size = power_of_two_above(max_u64(PART_SIZE, min_u64(size, LARGEST_CHUNK)));
    IndexVec starts = {0};
    for (uint32_t i = 0; i <= contents->parts.count; i++)
        if (i == 0 || i == contents->parts.count || (parts[i].offset ^ parts[i - 1].offset) >= size)
            VEC_PUSH(task, starts, i);
    return starts;
}

typedef struct {
    const Contents *contents;
    IndexVec chunks;
    char *image;
} Rendering;

static void render_chunk(Task *task, void *arg, size_t item) {
    const Rendering *rendering = arg;
    const Contents *contents = rendering->contents;
    for (size_t i = rendering->chunks.items[item]; i < rendering->chunks.items[item + 1]; i++) {
        uint64_t gap = end_of_parts(contents, i), offset = contents->parts.items[i].offset;
        memset(rendering->image + gap, 0, offset - gap);
        contents_render_part(task, contents, i, rendering->image + offset);
    }
}

char *contents_render(Task *task, const Contents *contents, uint64_t size) {
    Rendering rendering = {contents, contents_chunks(task, contents),
                           arena_alloc(task, size, CACHE_LINE)};
    uint64_t end = end_of_parts(contents, contents->parts.count);
    memset(rendering.image + end, 0, size - end);
    parallel_for(task, rendering.chunks.count - 1, size * COST_PER_OUTPUT_BYTE, render_chunk,
                 &rendering);
    return rendering.image;
}
