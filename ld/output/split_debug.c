// Moves the output's DWARF to DIR/.build-id/xx/yyyy.debug, where debuggers look it up by build id.
//
// The debug file has the form that `objcopy --only-keep-debug` gives. It has the section headers of
// the output, with the same numbers and addresses, and then the debug sections. Of the output's
// bytes it repeats only the build id and the symbol table; the other sections become SHT_NOBITS.
//
// The build id is a hash of both files. Both hold the id, and the output also holds the debug
// file's name and checksum, so those three fields count as zeros in the hash.
#include "output/split_debug.h"

#include "base/file.h"
#include "output/write.h"
#include "synthetic/build_id.h"

#include <zlib.h>

enum { CHECKSUM_BLOCK = 1 << 20 };

static bool is_debug(const OutputSection *output) {
    return !(output->flags & SHF_ALLOC) && text_after(output->name, ".debug") && !output->has_made;
}

void set_debug_aside(Task *task, Link *link) {
    if (!link->config->split_debug)
        return;
    OutputVec *sections = &link->layout.sections;
    VEC_EACH (output, *sections)
        if (is_debug(*output))
            VEC_PUSH(task, link->debug_sections, *output);
    // Without DWARF there is no debug file, and so nothing to link to.
    const Section *debug_link = &link->synthetic.debug_link->section;
    size_t kept = 0;
    VEC_EACH (output, *sections)
        if (link->debug_sections.count
                ? !is_debug(*output)
                : *output != debug_link->output || !text_equal((*output)->name, debug_link->name))
            sections->items[kept++] = *output;
    sections->count = kept;
}

static OutputSection *copy_of(Task *task, const OutputSection *output) {
    return memcpy(NEW(task, OutputSection), output, sizeof *output);
}

// The copy of the output section that holds one of the linker's own sections; null if none does.
static OutputSection *holder_of(const Layout *layout, const Synthetic *made) {
    return synthetic_is_placed(made) ? layout->sections.items[made->section.output->index - 1]
                                     : NULL;
}

static void list_sections(Task *task, const Link *link, Layout *layout) {
    const Synthetics *made = &link->synthetic;
    layout->sections = (OutputVec){0};
    VEC_EACH (output, link->layout.sections) {
        VEC_PUSH(task, layout->sections, copy_of(task, *output));
        layout->sections.items[layout->sections.count - 1]->type = SHT_NOBITS;
    }
    const Synthetic *repeated[] = {made->build_id, made->symtab, made->symtab_shndx, made->strtab,
                                   made->shstrtab};
    for (size_t i = 0; i < COUNT(repeated); i++)
        if (synthetic_is_placed(repeated[i]))
            holder_of(layout, repeated[i])->type = repeated[i]->section.output->type;

    Str old_names = section_bytes(task, &made->shstrtab->section);
    Buffer names = {0};
    buffer_add(task, &names, old_names.data, old_names.size);
    VEC_EACH (output, link->debug_sections) {
        OutputSection *copy = copy_of(task, *output);
        copy->index = (uint32_t)layout->sections.count + 1;
        copy->name_offset = (uint32_t)names.count;
        buffer_add(task, &names, copy->name, strlen(copy->name) + 1);
        VEC_PUSH(task, layout->sections, copy);
    }
    OutputSection *table = holder_of(layout, made->shstrtab);
    VEC_PUSH(task, table->compressed, buffer_str(&names));
    table->size = names.count;
}

static void place_sections(Task *task, Layout *layout) {
    uint64_t end = layout_header_size(layout);
    VEC_EACH (at, layout->sections) {
        OutputSection *output = *at;
        output->offset = output->type == SHT_NOBITS ? end : align_up(end, output->align);
        if (output->type == SHT_NOBITS)
            continue;
        if (!range_fits(output->offset, output->size, MAX_FILE_SIZE))
            diag_fail(task, MSG_TOO_LARGE,
                      "--split-debug: section %s would end past the limit of 64 GiB", output->name);
        end = output->offset + output->size;
    }
    layout->section_table_offset = align_up(end, _Alignof(Elf64_Shdr));
    layout->file_size =
        layout->section_table_offset + (layout->sections.count + 1) * sizeof(Elf64_Shdr);
}

// Segments keep their addresses, by which tools match the two files, but hold only the headers and
// the id.
static void empty_segments(Task *task, Layout *layout, const OutputSection *id) {
    Segment **segments = RAW_ARRAY(task, Segment *, layout->segments.count);
    for (size_t i = 0; i < layout->segments.count; i++) {
        Segment *segment = segments[i] = NEW(task, Segment);
        *segment = *layout->segments.items[i];
        if (segment->type == PT_NOTE && id &&
            id->address - segment->address < segment->memory_size) {
            *segment = (Segment){PT_NOTE,     segment->flags,   .offset = id->offset,
                                 id->address, id->load_address, id->size,
                                 id->size,    id->align};
        } else if (segment->has_headers) {
            segment->file_size = layout_header_size(layout) - segment->offset;
        } else {
            segment->offset = segment->align ? segment->address % segment->align : 0;
            segment->file_size = 0;
        }
    }
    layout->segments.items = segments;
}

typedef struct {
    Str bytes;
    uLong *checksums; // By block.
} Checksums;

static Str checksum_block(const Checksums *sums, size_t index) {
    Str rest = str_skip(sums->bytes, index * CHECKSUM_BLOCK);
    return (Str){rest.data, min_u64(rest.size, CHECKSUM_BLOCK)};
}

static void sum_block(Task *task, void *arg, size_t item) {
    (void)task;
    const Checksums *sums = arg;
    Str block = checksum_block(sums, item);
    sums->checksums[item] = crc32_z(0, (const Bytef *)block.data, block.size);
}

static uint32_t checksum_of(Task *task, Str bytes) {
    size_t count = (bytes.size + CHECKSUM_BLOCK - 1) / CHECKSUM_BLOCK;
    Checksums sums = {bytes, RAW_ARRAY(task, uLong, count)};
    parallel_for(task, count, bytes.size, sum_block, &sums);
    uLong checksum = 0;
    for (size_t i = 0; i < count; i++)
        checksum =
            crc32_combine(checksum, sums.checksums[i], (z_off_t)checksum_block(&sums, i).size);
    return (uint32_t)checksum;
}

// .gnu_debuglink holds the file's name without its folder, and ends with the file's CRC-32.
static void fill_debug_link(Task *task, const Link *link, const char *name, Str file) {
    const Synthetic *made = link->synthetic.debug_link;
    if (!synthetic_is_in_file(link, made))
        return;
    size_t size = made->section.size;
    char *bytes = memcpy(NEW_ARRAY(task, char, size), name, strlen(name));
    store32(bytes + size - sizeof(uint32_t), checksum_of(task, file));
    patch_image(task, link, made->section.output->offset + made->section.offset,
                (Str){bytes, size});
}

void write_debug_file(Task *task, Link *link) {
    if (link->debug_sections.count == 0)
        return;
    // The same link with another layout, which is all that the writer needs to make another file.
    Link *debug = memcpy(NEW(task, Link), link, sizeof *link);
    Layout *layout = &debug->layout;
    list_sections(task, link, layout);
    place_sections(task, layout);
    const OutputSection *note = holder_of(layout, link->synthetic.build_id);
    empty_segments(task, layout, note);
    debug->to_memory = true;
    write_image(task, debug);
    link->part_hashes = debug->part_hashes;

    Str id = build_id_of(task, link);
    if (synthetic_is_in_file(link, link->synthetic.build_id))
        patch_image(task, debug, note->offset + build_id_offset(link), id);
    Buffer name = {0};
    for (size_t i = 1; i < id.size; i++)
        buffer_printf(task, &name, "%02x", (uint8_t)id.data[i]);
    buffer_add_text(task, &name, DEBUG_FILE_SUFFIX);
    fill_debug_link(task, link, buffer_text(task, &name), (Str){debug->image, layout->file_size});

    const char *inner = text_printf(task, ".build-id/%02x/%s", (uint8_t)id.data[0], name.items);
    Report report = {path_join(task, str_of(link->config->split_debug), inner),
                     .makes_folders = true};
    VEC_PUSH(task, report.blocks, (Buffer){debug->image, layout->file_size, layout->file_size});
    VEC_PUSH(task, link->reports, report);
}
