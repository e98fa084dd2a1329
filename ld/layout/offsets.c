// Gives each output section its offset in the file, completes the program headers, and checks that
// nothing overlaps. Loaded sections come first, each as far from its segment's start in the file as
// it is in memory.
#include "layout/passes.h"

#include <inttypes.h>

static uint64_t bytes_in_file(const OutputSection *output) {
    return output->type == SHT_NOBITS ? 0 : output->size;
}

static uint64_t end_in_file(Task *task, const OutputSection *output) {
    if (range_fits(output->offset, bytes_in_file(output), MAX_FILE_SIZE))
        return output->offset + bytes_in_file(output);
    diag_error(task, MSG_TOO_LARGE,
               "output file too large: section %s (%" PRIu64 " bytes at address 0x%" PRIx64
               ") would end past the limit of 64 GiB",
               output->name, output->size, output->address);
    diag_note(task, "sections of one segment are as far apart in the file as in memory");
    task_unwind(task);
}

static uint64_t offset_for(const Layout *layout, const OutputSection *output, uint64_t free) {
    const Segment *load = output->load;
    if (load && load->first == output && !load->has_headers)
        return free + ((output->address - free) & (load->align - 1));
    if (output->type == SHT_NOBITS)
        return free;
    if (!load)
        return align_up(free, output->align);
    const OutputSection *first = load->has_headers ? &layout->headers : load->first;
    // A distance of nearly the whole address space must not wrap round to the start of the file.
    return first->offset + min_u64(output->address - first->address, MAX_FILE_SIZE + 1);
}

static uint64_t place_sections(Task *task, const Link *link, bool is_loaded, uint64_t free) {
    const Layout *layout = &link->layout;
    VEC_EACH (at, layout->sections) {
        OutputSection *output = *at;
        if (((output->flags & SHF_ALLOC) != 0) != is_loaded)
            continue;
        output->offset = offset_for(layout, output, free);
        free = max_u64(free, end_in_file(task, output));
        const Segment *load = output->load;
        if (load && load->last == output && load->flags & PF_X &&
            link->config->separate != SEPARATE_NONE)
            free = align_up(free, layout->page_size);
    }
    return free;
}

static bool is_in_flat_image(const OutputSection *output) {
    return output->flags & SHF_ALLOC && bytes_in_file(output);
}

// --oformat=binary: the bytes to load, from the lowest load address on.
static void place_flat_image(Task *task, Layout *layout) {
    uint64_t lowest = UINT64_MAX;
    VEC_EACH (output, layout->sections)
        if (is_in_flat_image(*output))
            lowest = min_u64(lowest, (*output)->load_address);
    VEC_EACH (output, layout->sections) {
        if (!is_in_flat_image(*output))
            continue;
        (*output)->offset = (*output)->load_address - lowest;
        layout->file_size = max_u64(layout->file_size, end_in_file(task, *output));
    }
}

// Where the segment's bytes end. Another segment's may lie between them and its last section.
static uint64_t file_end_of(const Layout *layout, const Segment *segment) {
    for (uint32_t index = segment->last->index; index >= segment->first->index; index--) {
        const OutputSection *output = layout->sections.items[index - 1];
        if (output->type != SHT_NOBITS && (segment->type != PT_LOAD || output->load == segment))
            return output->offset + output->size;
    }
    return segment->offset + segment->file_size;
}

static void complete_segment(const Layout *layout, Segment *segment) {
    const OutputSection *last = segment->last;
    if (segment->has_headers) {
        bool has_file_header =
            segment->spec ? segment->spec->has_file_header : segment->type == PT_LOAD;
        segment->offset = has_file_header ? 0 : sizeof(Elf64_Ehdr);
        segment->address += segment->offset;
        if (!segment->spec || !segment->spec->load_address)
            segment->load_address += segment->offset;
        segment->align = max_u64(segment->align, sizeof(uint64_t));
        segment->file_size = segment->memory_size = layout_header_size(layout) - segment->offset;
    } else if (last) {
        segment->offset = segment->first->offset;
    }
    if (last) {
        segment->file_size = file_end_of(layout, segment) - segment->offset;
        segment->memory_size = last->address + last->size - segment->address;
    }
}

typedef enum { IN_MEMORY, IN_LOAD_MEMORY, IN_FILE } Space;

typedef struct {
    uint64_t start;
    const OutputSection *output;
} Extent;

static int compare_extents(const void *left, const void *right) {
    const Extent *a = left, *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64(a->output->index, b->output->index);
}

// The file holds the zeros of an SHT_NOBITS section if bytes follow it in its segment.
static bool has_zeros_in_file(const OutputSection *output) {
    const Segment *load = output->load;
    return load && output->size && output->address - load->address < load->file_size;
}

static uint64_t start_in(const OutputSection *output, Space space) {
    if (space != IN_FILE)
        return space == IN_MEMORY ? output->address : output->load_address;
    return output->type == SHT_NOBITS
               ? output->load->offset + output->address - output->load->address
               : output->offset;
}

static bool takes_room(const Link *link, const OutputSection *output, Space space) {
    const Config *config = link->config;
    // Overlap in the file would lose bytes, so no option allows it.
    if (space == IN_FILE)
        return config->binary_output ? is_in_flat_image(output)
                                     : bytes_in_file(output) || has_zeros_in_file(output);
    return !config->no_check_sections && output->flags & SHF_ALLOC &&
           (space == IN_MEMORY ? output->size : bytes_in_file(output));
}

static uint64_t last_byte(const Extent *extent) {
    return extent->start + extent->output->size - 1;
}

static bool share_overlay(const OutputSection *a, const OutputSection *b) {
    return a->spec && b->spec && a->spec->overlay && a->spec->overlay == b->spec->overlay;
}

static void report_overlap(Task *task, Space space, const Extent *a, const Extent *b) {
    static const char *const names[] = {"virtual address", "load address", "file"};
    diag_error(task, MSG_SECTION_OVERLAP, "section %s %s range overlaps with %s", a->output->name,
               names[space], b->output->name);
    const Extent *both[] = {a, b};
    for (size_t i = 0; i < COUNT(both); i++)
        diag_note(task, "%s range is [0x%" PRIX64 ", 0x%" PRIX64 "]", both[i]->output->name,
                  both[i]->start, last_byte(both[i]));
}

static bool check_overlap(Task *task, const Link *link, Space space) {
    VEC(Extent) extents = {0};
    VEC_EACH (output, link->layout.sections)
        if (takes_room(link, *output, space))
            VEC_PUSH(task, extents, (Extent){start_in(*output, space), *output});
    VEC_SORT(extents, compare_extents);
    size_t errors = task->error_count;
    const Extent *furthest = extents.items; // Of those so far, the one that ends last.
    for (size_t i = 1; i < extents.count; i++) {
        const Extent *next = &extents.items[i];
        if (next->start <= last_byte(furthest) &&
            !(space == IN_MEMORY && share_overlay(furthest->output, next->output)))
            report_overlap(task, space, furthest, next);
        furthest = last_byte(next) >= last_byte(furthest) ? next : furthest;
    }
    return errors == task->error_count;
}

// Within a segment the file mirrors memory, so addresses cannot fall.
static void check_segment_order(Task *task, const Link *link) {
    VEC_EACH (at, link->layout.sections) {
        const OutputSection *output = *at;
        const Segment *load = output->load;
        if (!load || (output->address >= load->address &&
                      output->address <= load->last->address + load->last->size))
            continue;
        const OutputSection *other = output->address < load->address ? load->first : load->last;
        diag_error(task, MSG_SECTION_ORDER,
                   "sections %s (0x%" PRIx64 ") and %s (0x%" PRIx64
                   ") share a segment, but are not in order of address",
                   output->name, output->address, other->name, other->address);
        diag_note(task, "list them by address, or give one its own segment with AT() or PHDRS");
        task_unwind(task);
    }
}

// A program header that does not load spans from its first section to its last.
static void check_span(Task *task, const Segment *segment) {
    const OutputSection *first = segment->first, *last = segment->last;
    if (!first || segment->type == PT_LOAD ||
        (!((first->flags ^ last->flags) & SHF_ALLOC) && first->address <= last->address))
        return;
    diag_error(task, MSG_SECTION_ORDER,
               "program header %s cannot span from section %s (0x%" PRIx64 ") to %s (0x%" PRIx64
               ")",
               segment->spec ? segment->spec->name : "PT_GNU_RELRO", first->name, first->address,
               last->name, last->address);
    diag_note(task, segment->spec ? "give it sections of rising addresses, all loaded or none"
                                  : "list them by address, or link with -z norelro");
}

void assign_offsets(Task *task, Link *link) {
    const Config *config = link->config;
    Layout *layout = &link->layout;
    bool is_steered = link->script.commands.count || link->script.overwrites.count ||
                      config->section_starts.count;
    bool is_checked = is_steered && !config->relocatable;
    if (is_checked &&
        !(check_overlap(task, link, IN_MEMORY) && check_overlap(task, link, IN_LOAD_MEMORY)))
        return;
    if (config->binary_output) {
        place_flat_image(task, layout);
    } else {
        check_segment_order(task, link);
        uint64_t end = place_sections(task, link, true, layout->headers.size);
        layout->section_table_offset = align_up(place_sections(task, link, false, end), 8);
        layout->file_size =
            layout->section_table_offset + (layout->sections.count + 1) * sizeof(Elf64_Shdr);
        VEC_EACH (segment, layout->segments) {
            check_span(task, *segment);
            complete_segment(layout, *segment);
        }
    }
    if (is_checked)
        check_overlap(task, link, IN_FILE);
}
