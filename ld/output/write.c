// Writes the output file, and puts it and the reports in place.
//
// The cheapest way to write is from a small buffer that stays in the cache. But a file system takes
// one write to a file at a time, so with many threads a large file is mapped instead.
#include "output/write.h"

#include "base/file.h"
#include "output/headers.h"
#include "output/parts.h"
#include "synthetic/build_id.h"

enum { LARGE_FILE = 8 << 20, LEAST_HOLE = 2 * PART_SIZE, MOST_THREADS_UNMAPPED = 4 };

typedef struct {
    const Contents *contents;
    OutFile *file;
    IndexVec chunks;
    uint64_t buffer_size;
    char *mapping; // Null if all chunks go through buffers.
} Writer;

static int compare_offsets(const void *left, const void *right) {
    const OutputSection *a = *(OutputSection *const *)left, *b = *(OutputSection *const *)right;
    return a->offset != b->offset ? compare_u64(a->offset, b->offset)
                                  : compare_u64(a->index, b->index);
}

static bool is_in_file(const Link *link, const OutputSection *output) {
    return output->type != SHT_NOBITS && output->size &&
           (!link->config->binary_output || output->flags & SHF_ALLOC);
}

static Contents contents_of_file(Task *task, const Link *link) {
    const Layout *layout = &link->layout;
    bool is_elf = !link->config->binary_output;
    OutputVec outputs = {0};
    VEC_RESERVE(task, outputs, layout->sections.count);
    VEC_EACH (output, layout->sections)
        if (is_in_file(link, *output))
            VEC_PUSH(task, outputs, *output);
    VEC_SORT(outputs, compare_offsets);

    Contents contents = {link};
    VEC_RESERVE(task, contents.parts, outputs.count + 2);
    if (is_elf)
        contents_add_bytes(task, &contents, 0, headers_of_file(task, link));
    VEC_EACH (output, outputs)
        contents_add_output(task, &contents, *output, (*output)->offset);
    if (is_elf)
        contents_add_bytes(task, &contents, layout->section_table_offset,
                           headers_of_sections(task, link));
    return contents;
}

// A write that starts or ends off a multiple of PART_SIZE costs a quarter more, since the file
// system must use small pages. So what lies past the last multiple waits for the next part.
static void write_parts(Task *task, const Writer *writer, size_t first, size_t end) {
    const Part *parts = writer->contents->parts.items;
    char *buffer = arena_scratch(task, writer->buffer_size);
    uint64_t start = parts[first].offset; // Of the buffer in the file.
    for (size_t i = first; i < end; i++) {
        contents_render_part(task, writer->contents, i, buffer + (parts[i].offset - start));
        uint64_t made = parts[i].offset + parts[i].size;
        uint64_t next = i + 1 < end ? parts[i + 1].offset : made;
        uint64_t next_start = i + 1 < end ? max_u64(next - next % PART_SIZE, start) : made;
        uint64_t waiting = made > next_start ? made - next_start : 0;
        if (next_start > start) {
            outfile_write(task, writer->file, start, buffer, made - waiting - start);
            memmove(buffer, buffer + (made - waiting - start), waiting);
        }
        memset(buffer + waiting, 0, next - next_start - waiting);
        start = next_start;
    }
}

static void map_parts(Task *task, const Writer *writer, size_t first, size_t end) {
    const Part *parts = writer->contents->parts.items;
    for (size_t i = first; i < end; i++)
        contents_render_part(task, writer->contents, i, writer->mapping + parts[i].offset);
    outfile_let_go(writer->file, parts[first].offset, parts[end - 1].offset + parts[end - 1].size);
}

static void write_chunk(Task *task, void *arg, size_t item) {
    const Writer *writer = arg;
    const uint32_t *starts = writer->chunks.items + item;
    (writer->mapping ? map_parts : write_parts)(task, writer, starts[0], starts[1]);
}

// Takes disk space for the parts, but not for the wide gaps that a script can leave between them.
static void reserve_parts(Task *task, OutFile *file, const Contents *contents, uint64_t size) {
    uint64_t start = 0, end = 0;
    VEC_EACH (part, contents->parts) {
        if (part->offset - end >= LEAST_HOLE) {
            outfile_reserve(task, file, start, end - start);
            start = part->offset;
        }
        end = part->offset + part->size;
    }
    outfile_reserve(task, file, start, (size - end >= LEAST_HOLE ? end : size) - start);
}

static OutFile *write_file(Task *task, const Link *link, const Contents *contents) {
    uint64_t size = link->layout.file_size;
    Writer writer = {contents,
                     outfile_create(task, link->output_path, size, !link->config->relocatable),
                     contents_chunks(task, contents)};
    VEC_EACH (part, contents->parts)
        writer.buffer_size = max_u64(writer.buffer_size, part->offset % PART_SIZE + part->size);
    reserve_parts(task, writer.file, contents, size);
    if (size >= LARGE_FILE && task->job->threads > MOST_THREADS_UNMAPPED)
        writer.mapping = outfile_map(writer.file);
    parallel_for(task, writer.chunks.count - 1, size * COST_PER_OUTPUT_BYTE, write_chunk, &writer);
    return writer.file;
}

void write_image(Task *task, Link *link) {
    Contents contents = contents_of_file(task, link);
    if (build_id_is_computed(link->config))
        contents.hashes = RAW_ARRAY(task, XXH128_hash_t, contents.parts.count);
    if (link->to_memory)
        link->image = contents_render(task, &contents, link->layout.file_size);
    else
        link->file = write_file(task, link, &contents);
    if (contents.hashes)
        buffer_add(task, &link->part_hashes, contents.hashes,
                   contents.parts.count * sizeof *contents.hashes);
}

bool synthetic_is_in_file(const Link *link, const Synthetic *made) {
    return synthetic_is_placed(made) && is_in_file(link, made->section.output);
}

void patch_image(Task *task, const Link *link, uint64_t offset, Str bytes) {
    if (link->to_memory)
        memcpy(link->image + offset, bytes.data, bytes.size);
    else
        outfile_write(task, link->file, offset, bytes.data, bytes.size);
}

void write_build_id(Task *task, Link *link) {
    const Synthetic *note = link->synthetic.build_id;
    if (synthetic_is_in_file(link, note) && build_id_is_computed(link->config))
        patch_image(task, link, note->section.output->offset + build_id_offset(link),
                    build_id_of(task, link));
}

static OutFile *write_report(Task *task, const Report *report) {
    uint64_t size = 0, offset = 0;
    VEC_EACH (block, report->blocks)
        size += block->count;
    if (report->makes_folders)
        file_make_directories(task, arena_copy(task, path_directory(report->path)));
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
