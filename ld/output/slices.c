// A chunk is small enough to stay in the cache between being made and being written out. Where they
// can, chunks end on multiples of their size, which lets the file system use large pages.
#include "output/slices.h"

enum { LOOK_AHEAD = 8 };

void slices_add_bytes(Task *task, SliceVec *slices, uint64_t offset, Str bytes) {
    while (bytes.size) {
        uint64_t size = min_u64(CHUNK_SIZE - offset % CHUNK_SIZE, bytes.size);
        VEC_PUSH(task, *slices, (Slice){offset, size, SLICE_BYTES, .bytes = bytes.data});
        bytes = str_skip(bytes, size);
        offset += size;
    }
}

static bool has_ordered_relocs(const Section *section) {
    for (size_t i = 1; i < section->reloc_count; i++)
        if (section_raw_reloc(section, i)->r_offset < section_raw_reloc(section, i - 1)->r_offset)
            return false;
    return true;
}

// Ends the range after about a chunk, where no field is cut in two.
static void end_range(SectionRange *range) {
    const Section *section = range->section;
    range->end = min_u64(range->start + CHUNK_SIZE, section->size);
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

static void add_input(Task *task, SliceVec *slices, const Section *section, uint64_t offset) {
    SectionRange range = {section, 0, section->size, 0, section->reloc_count};
    bool is_cut = section->size > 2 * CHUNK_SIZE && has_ordered_relocs(section);
    do {
        if (is_cut)
            end_range(&range);
        VEC_PUSH(
            task, *slices,
            (Slice){offset + range.start, range.end - range.start, SLICE_INPUT, .input = range});
        range.start = range.end;
        range.first_reloc = range.end_reloc;
    } while (range.start < section->size);
}

// Cut as slices_add_bytes would, since the build id depends on the cuts.
static void add_from_disk(Task *task, SliceVec *slices, const Section *section, uint64_t offset) {
    for (uint64_t start = 0, end; start < section->size; start = end) {
        end = min_u64(start + CHUNK_SIZE - (offset + start) % CHUNK_SIZE, section->size);
        VEC_PUSH(task, *slices,
                 (Slice){offset + start, end - start, SLICE_INPUT, .input = {section, start, end}});
    }
}

static void add_parts(Task *task, SliceVec *slices, const Synthetic *made, uint64_t offset) {
    const uint64_t whole[] = {0, made->section.size};
    const uint64_t *starts = made->part_offsets ? made->part_offsets : whole;
    for (size_t i = 0; i < made->part_count; i++)
        if (starts[i + 1] > starts[i])
            VEC_PUSH(task, *slices,
                     (Slice){offset + starts[i], starts[i + 1] - starts[i], SLICE_PART,
                             .made = made, .part = i});
}

static void add_member(Task *task, SliceVec *slices, const Section *section, uint64_t offset) {
    const Synthetic *made = section->kind == SECTION_SYNTHETIC ? (const Synthetic *)section : NULL;
    if (made && made->write)
        add_parts(task, slices, made, offset);
    else if (section->reloc_count)
        add_input(task, slices, section, offset);
    else if (section->is_on_disk)
        add_from_disk(task, slices, section, offset);
    else if (section_has_bytes(section))
        slices_add_bytes(task, slices, offset, section_bytes(task, section));
}

// The pattern starts afresh at `origin`, the end of the last input section.
static void add_fill(Task *task, SliceVec *slices, uint32_t fill, uint64_t origin, uint64_t start,
                     uint64_t end) {
    unsigned turn = 8 * ((start - origin) % sizeof fill);
    for (; fill && start < end; start += CHUNK_SIZE)
        VEC_PUSH(task, *slices,
                 (Slice){start, min_u64(CHUNK_SIZE, end - start), SLICE_FILL,
                         fill >> turn | fill << (-turn & 31)});
}

void slices_add_output(Task *task, SliceVec *slices, const OutputSection *output, uint64_t offset) {
    if (output->compressed.count) {
        VEC_EACH (block, output->compressed) {
            slices_add_bytes(task, slices, offset, *block);
            offset += block->size;
        }
        return;
    }
    uint64_t origin = offset, done = offset;
    VEC_EACH (at, output->statements) {
        const Statement *statement = *at;
        if (statement->kind == STATEMENT_DATA) {
            uint64_t start = offset + (statement->address - output->address);
            add_fill(task, slices, output->fill, origin, done, start);
            slices_add_bytes(task, slices, start,
                             (Str){(const char *)&statement->data, statement->size});
            done = start + statement->size;
        }
        VEC_EACH (member, statement->members) {
            add_fill(task, slices, output->fill, origin, done, offset + (*member)->offset);
            add_member(task, slices, *member, offset + (*member)->offset);
            origin = done = offset + (*member)->offset + (*member)->size;
        }
    }
    add_fill(task, slices, output->fill, origin, done, offset + output->size);
}

ChunkVec slices_chunk(Task *task, const SliceVec *slices) {
    ChunkVec chunks = {0};
    VEC_EACH (slice, *slices) {
        Chunk *last = chunks.count ? &chunks.items[chunks.count - 1] : NULL;
        if (last && slice->offset / CHUNK_SIZE == last->offset / CHUNK_SIZE) {
            last->end = slice + 1;
            last->size = slice->offset + slice->size - last->offset;
        } else {
            VEC_PUSH(task, chunks, (Chunk){slice, slice + 1, slice->offset, slice->size});
        }
    }
    return chunks;
}

static void render_slice(Task *task, const Link *link, const Slice *slice, char *to) {
    switch (slice->kind) {
    case SLICE_BYTES:
        memcpy(to, slice->bytes, slice->size);
        break;
    case SLICE_FILL:
        for (size_t i = 0; i < slice->size; i++)
            to[i] = (char)(slice->fill >> 8 * (i % sizeof slice->fill));
        break;
    case SLICE_INPUT:
        relocate_range(task, link, &slice->input, to);
        break;
    case SLICE_PART:
        slice->made->write(task, link, slice->made, slice->part, to);
        break;
    }
}

// With a section to each function, slices are a few cache lines each, from all over memory.
static void prefetch_slice(const Slice *far, const Slice *near) {
    if (far->kind == SLICE_INPUT)
        prefetch_range(far->input.section, sizeof(Section));
    if (near->kind == SLICE_INPUT && near->input.section->bytes_if_loaded) {
        prefetch_range(near->input.section->bytes_if_loaded + near->input.start,
                       min_u64(near->size, 4 * CACHE_LINE));
        prefetch(near->input.section->relocs);
    } else if (near->kind == SLICE_BYTES) {
        prefetch_range(near->bytes, min_u64(near->size, 4 * CACHE_LINE));
    }
}

void chunk_render(Task *task, const Link *link, const Chunk *chunk, char *to) {
    uint64_t done = 0;
    for (const Slice *slice = chunk->first; slice < chunk->end; slice++) {
        if (chunk->end - slice > LOOK_AHEAD)
            prefetch_slice(slice + LOOK_AHEAD, slice + LOOK_AHEAD / 2);
        uint64_t start = slice->offset - chunk->offset;
        if (start > done)
            memset(to + done, 0, start - done);
        render_slice(task, link, slice, to + start);
        done = start + slice->size;
    }
}

typedef struct {
    const Link *link;
    const ChunkVec *chunks;
    char *image;
} Rendering;

static uint64_t end_of_chunks(const ChunkVec *chunks, size_t count) {
    return count ? chunks->items[count - 1].offset + chunks->items[count - 1].size : 0;
}

static void render_in_place(Task *task, void *arg, size_t item) {
    const Rendering *rendering = arg;
    const Chunk *chunk = &rendering->chunks->items[item];
    uint64_t gap = end_of_chunks(rendering->chunks, item);
    memset(rendering->image + gap, 0, chunk->offset - gap);
    chunk_render(task, rendering->link, chunk, rendering->image + chunk->offset);
}

void chunks_render_all(Task *task, const Link *link, const ChunkVec *chunks, char *image,
                       uint64_t size) {
    uint64_t end = end_of_chunks(chunks, chunks->count);
    memset(image + end, 0, size - end);
    parallel_for(task, chunks->count, size * COST_PER_OUTPUT_BYTE, render_in_place,
                 &(Rendering){link, chunks, image});
}
