// A file is made chunk by chunk in each thread's one buffer. But a file system takes one write to a
// file at a time, so many threads map a large file instead, and let go of each stretch once it is
// made.
#include "output/write.h"

#include "output/headers.h"
#include "output/slices.h"
#include "synthetic/build_id.h"

enum { LARGE_FILE = 8 << 20, STRETCH = 2 << 20, MOST_THREADS_UNMAPPED = 4 };

typedef struct {
    Link *link;
    ChunkVec chunks;
    char *mapping;
    IndexVec stretches;    // The first chunk of each, then the count of chunks.
    XXH128_hash_t *hashes; // By chunk, for the build id.
} Writer;

static int compare_offsets(const void *left, const void *right) {
    const OutputSection *a = *(OutputSection *const *)left, *b = *(OutputSection *const *)right;
    return a->offset != b->offset ? compare_u64(a->offset, b->offset)
                                  : compare_u64(a->index, b->index);
}

static SliceVec slice_file(Task *task, const Link *link) {
    const Layout *layout = &link->layout;
    bool is_elf = !link->config->binary_output;
    OutputVec outputs = {0};
    size_t members = 2;
    bool is_sorted = true;
    VEC_RESERVE(task, outputs, layout->sections.count);
    VEC_EACH (at, layout->sections) {
        OutputSection *output = *at;
        if (output->type == SHT_NOBITS || !(is_elf || output->flags & SHF_ALLOC))
            continue;
        is_sorted &= !outputs.count || outputs.items[outputs.count - 1]->offset <= output->offset;
        VEC_PUSH(task, outputs, output);
        VEC_EACH (statement, output->statements)
            members += (*statement)->members.count;
    }
    if (!is_sorted)
        VEC_SORT(outputs, compare_offsets);

    SliceVec slices = {0};
    VEC_RESERVE(task, slices, members + 8 * link->symbol_ranges.count);
    if (is_elf)
        slices_add_bytes(task, &slices, 0, headers_of_file(task, link));
    VEC_EACH (output, outputs)
        slices_add_output(task, &slices, *output, (*output)->offset);
    if (is_elf)
        slices_add_bytes(task, &slices, layout->section_table_offset,
                         headers_of_sections(task, link));
    return slices;
}

static void hash_chunk(const Writer *writer, size_t item, const char *bytes) {
    const Chunk *chunk = &writer->chunks.items[item];
    writer->hashes[item] = XXH3_128bits_withSeed(bytes, chunk->size, chunk->offset);
}

static void hash_chunk_in_image(Task *task, void *arg, size_t item) {
    (void)task;
    const Writer *writer = arg;
    hash_chunk(writer, item, writer->link->image + writer->chunks.items[item].offset);
}

static void render(Task *task, const Writer *writer, size_t chunk, char *to) {
    chunk_render(task, writer->link, &writer->chunks.items[chunk], to);
    if (writer->hashes)
        hash_chunk(writer, chunk, to);
}

// A write that starts or ends off a multiple of CHUNK_SIZE costs a quarter more, since the file
// system must use small pages. So the end of each chunk waits in the buffer for the next.
static void write_stretch(Task *task, void *arg, size_t item) {
    const Writer *writer = arg;
    const Chunk *chunks = writer->chunks.items;
    size_t first = writer->stretches.items[item], end = writer->stretches.items[item + 1];
    uint64_t room = 0;
    for (size_t i = first; i < end; i++)
        room = max_u64(room, (i > first ? chunks[i].offset % CHUNK_SIZE : 0) + chunks[i].size);
    // With some slack, the next stretch does not outgrow the buffer.
    char *buffer = arena_scratch(task, room > task->scratch_size ? room + room / 4 : room);
    uint64_t start = chunks[first].offset; // Of the buffer in the file.
    for (size_t i = first; i < end; i++) {
        render(task, writer, i, buffer + (chunks[i].offset - start));
        uint64_t made = chunks[i].offset + chunks[i].size;
        uint64_t next = i + 1 < end ? chunks[i + 1].offset : made;
        uint64_t next_start = i + 1 < end ? next - next % CHUNK_SIZE : made;
        uint64_t waiting = made > next_start ? made - next_start : 0;
        outfile_write(task, writer->link->file, start, buffer, made - waiting - start);
        memmove(buffer, buffer + (made - waiting - start), waiting);
        memset(buffer + waiting, 0, next - next_start - waiting);
        start = next_start;
    }
}

static void map_stretch(Task *task, void *arg, size_t item) {
    const Writer *writer = arg;
    const Chunk *chunks = writer->chunks.items;
    size_t first = writer->stretches.items[item], end = writer->stretches.items[item + 1];
    for (size_t i = first; i < end; i++)
        render(task, writer, i, writer->mapping + chunks[i].offset);
    outfile_let_go(writer->link->file, chunks[first].offset,
                   chunks[end - 1].offset + chunks[end - 1].size);
}

static void write_file(Task *task, Writer *writer, uint64_t size) {
    Link *link = writer->link;
    const ChunkVec *chunks = &writer->chunks;
    link->file = outfile_create(task, link->output_path, size, !link->config->relocatable);
    outfile_reserve(task, link->file, 0, size);
    if (size >= LARGE_FILE && task->job->threads > MOST_THREADS_UNMAPPED)
        writer->mapping = outfile_map(link->file);
    uint64_t stretch = size >= LARGE_FILE ? STRETCH : CHUNK_SIZE;
    for (uint32_t i = 0; i <= chunks->count; i++)
        if (i == 0 || i == chunks->count ||
            chunks->items[i].offset / stretch != chunks->items[i - 1].offset / stretch)
            VEC_PUSH(task, writer->stretches, i);
    parallel_for(task, writer->stretches.count - 1, size * COST_PER_OUTPUT_BYTE,
                 writer->mapping ? map_stretch : write_stretch, writer);
}

void write_image(Task *task, Link *link) {
    uint64_t size = link->layout.file_size;
    SliceVec slices = slice_file(task, link);
    Writer writer = {link, slices_chunk(task, &slices)};
    size_t count = writer.chunks.count;
    if (build_id_is_computed(link))
        writer.hashes = RAW_ARRAY(task, XXH128_hash_t, count);
    if (link->to_memory) {
        link->image = arena_alloc(task, size, CACHE_LINE);
        chunks_render_all(task, link, &writer.chunks, link->image, size);
        if (writer.hashes)
            parallel_for(task, count, size / 16, hash_chunk_in_image, &writer);
    } else {
        write_file(task, &writer, size);
    }
    if (!writer.hashes)
        return;
    uint64_t offset;
    Str id = build_id_compute(task, link, writer.hashes, count, &offset);
    if (link->to_memory)
        memcpy(link->image + offset, id.data, id.size);
    else
        outfile_write(task, link->file, offset, id.data, id.size);
}

static OutFile *write_report(Task *task, const Report *report) {
    uint64_t size = 0, offset = 0;
    VEC_EACH (block, report->blocks)
        size += block->count;
    OutFile *file = outfile_create(task, report->path, size, false);
    VEC_EACH (block, report->blocks) {
        outfile_write(task, file, offset, block->items, block->count);
        offset += block->count;
    }
    return file;
}

void commit_output(Task *task, Link *link) {
    // All are written before any is put in place, so that a bad path changes nothing.
    OutFile **files = RAW_ARRAY(task, OutFile *, link->reports.count);
    for (size_t i = 0; i < link->reports.count; i++)
        files[i] = write_report(task, &link->reports.items[i]);
    for (size_t i = 0; i < link->reports.count; i++)
        outfile_commit(task, files[i]);
    if (link->file)
        outfile_commit(task, link->file);
}
