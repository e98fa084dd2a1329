// One walk over the layout's statements: it moves the location counter ("dot") through the output
// sections, gives each section its address, and runs the script's assignments on the way. A value
// that is used before it is set comes from the previous walk.
#include "layout/walk.h"

#include "layout/eval.h"
#include "symbols/reserved.h"

#include <inttypes.h>

enum { EXECUTABLE_BASE = 0x10000 };

typedef struct {
    Evaluator at;
    uint64_t digest;
    const OutputSection *previous;
    const Segment *previous_load;
    uint64_t load_offset;      // Load address minus address, which carries on within a region.
    uint64_t load_end;         // Of the latest loaded section.
    const OutputSpec *overlay; // The latest one that has had a loaded section.
    uint64_t overlay_start, overlay_end;
} Walk;

static void add_to_digest(Walk *walk, uint64_t value) {
    walk->digest = (walk->digest ^ value) * 0x9e3779b97f4a7c15 + (walk->digest >> 29);
}

static void move_dot(Walk *walk, const Statement *statement, const OutputSection *inside) {
    uint64_t dot = eval(&walk->at, statement->command->value).number;
    if (!inside || dot >= walk->at.dot)
        walk->at.dot = dot;
    else if (walk->at.reports)
        source_error(walk->at.task, statement->command->place, MSG_SCRIPT_DOT,
                     "unable to move location counter (0x%" PRIx64 ") backward to 0x%" PRIx64
                     " for section '%s'",
                     walk->at.dot, dot, inside->name);
}

static void place_members(Walk *walk, const Statement *statement, const OutputSection *output) {
    uint64_t dot = walk->at.dot;
    VEC_EACH (member, statement->members) {
        dot = align_up(dot, section_align(*member));
        (*member)->offset = dot - output->address;
        dot += (*member)->size;
    }
    walk->at.dot = dot;
}

static void run_statement(Walk *walk, Statement *statement, const OutputSection *inside) {
    statement->address = walk->at.dot;
    if (statement->kind == STATEMENT_MEMBERS) {
        place_members(walk, statement, inside);
    } else if (statement->kind == STATEMENT_DATA) {
        statement->data = eval(&walk->at, statement->command->value).number;
        walk->at.dot += statement->command->data_size;
    } else if (statement->kind == STATEMENT_ASSERT) {
        eval(&walk->at, statement->command->value);
    } else if (statement->symbol) {
        eval_assign_symbol(&walk->at, statement);
        add_to_digest(walk, symbol_address(&statement->symbol->latest));
    } else if (!statement->command->name) {
        move_dot(walk, statement, inside);
    }
    statement->size = walk->at.dot - statement->address;
}

// The segment starts on a page of its own, at the same offset in the page, so that the file needs
// no padding. -z separate-code and its kin ask for that padding.
static uint64_t next_page(const Walk *walk, const OutputSection *output) {
    const Link *link = walk->at.link;
    uint64_t page = link->layout.page_size, dot = walk->at.dot;
    uint32_t previous_flags = walk->previous_load ? walk->previous_load->flags : PF_R;
    bool is_separate =
        link->config->separate == SEPARATE_LOADABLE ||
        (link->config->separate == SEPARATE_CODE && (previous_flags ^ output->load->flags) & PF_X);
    return align_up(dot, page) + (is_separate ? 0 : dot % page);
}

static void check_wrap(const Walk *walk, const OutputSection *output, uint64_t from,
                       bool has_wrapped) {
    if (has_wrapped && walk->at.reports)
        diag_error(walk->at.task, MSG_TOO_LARGE,
                   "section %s at 0x%" PRIx64 " exceeds the address space", output->name, from);
}

// The script's description that gives the section's addresses: in an overlay, its first section's.
static const OutputSpec *placing_spec(const OutputSection *output) {
    return output->spec && output->spec->overlay ? output->spec->overlay : output->spec;
}

// The first section that an overlay lists need not be the first that is loaded.
static bool continues_overlay(const Walk *walk, const OutputSection *output) {
    return walk->overlay && placing_spec(output) == walk->overlay;
}

static uint64_t start_of(Walk *walk, const OutputSection *output) {
    const OutputSpec *spec = placing_spec(output);
    if (!(output->flags & SHF_ALLOC) || walk->at.link->config->relocatable)
        return 0;
    if (continues_overlay(walk, output))
        return walk->overlay_start;
    // A section starts at its region's first free byte. An address such as `.` or ALIGN(8) counts
    // from the script's own dot, if that has moved on within the region.
    const Region *region = output->region;
    if (region && !(spec && spec->address && walk->at.dot >= region->next &&
                    walk->at.dot - region->origin < region->length))
        walk->at.dot = region->next;
    if (output->start || (spec && spec->address)) {
        uint64_t address =
            output->start ? output->start->address : eval(&walk->at, spec->address).number;
        return walk->at.link->script.has_sections ? address : align_up(address, output->align);
    }
    uint64_t start =
        align_up(output->starts_page ? next_page(walk, output) : walk->at.dot, output->align);
    check_wrap(walk, output, walk->at.dot, start < walk->at.dot);
    return start;
}

static void set_load_address(Walk *walk, OutputSection *output) {
    const OutputSpec *spec = placing_spec(output);
    const OutputSection *previous = walk->previous;
    if (continues_overlay(walk, output))
        walk->load_offset = walk->load_end - output->address;
    else if (spec && spec->load_address)
        walk->load_offset = eval(&walk->at, spec->load_address).number - output->address;
    else if (output->load_region)
        walk->load_offset = align_up(output->load_region->next, output->align) - output->address;
    else if (!previous || previous->region != output->region || previous->load_region)
        walk->load_offset = 0;
    if (output->load && output->load->first == output)
        output->load->load_offset = walk->load_offset;
    output->load_address = output->address + (output->load ? output->load->load_offset : 0);
}

static void occupy(const Walk *walk, Region *region, const OutputSection *output, uint64_t start) {
    region->next = start + output->size;
    uint64_t used = region->next - region->origin;
    if (!walk->at.reports)
        return;
    if (start < region->origin)
        diag_error(walk->at.task, MSG_REGION_FULL,
                   "section '%s' at 0x%" PRIx64
                   " lies below region '%s', which starts at 0x%" PRIx64,
                   output->name, start, region->spec->name, region->origin);
    else if (used > region->length)
        diag_error(walk->at.task, MSG_REGION_FULL,
                   "section '%s' will not fit in region '%s': overflowed by %" PRIu64 " bytes",
                   output->name, region->spec->name, used - region->length);
}

static void leave_regions(Walk *walk, const OutputSection *output) {
    const OutputSpec *spec = output->spec;
    Region *region = output->region;
    if (region)
        occupy(walk, region, output, output->address);
    if (output->load_region && output->load_region != region)
        occupy(walk, output->load_region, output, output->address + walk->load_offset);
    if (!spec || !spec->overlay)
        return;
    if (!continues_overlay(walk, output))
        walk->overlay_start = walk->overlay_end = output->address;
    walk->overlay = spec->overlay;
    walk->at.dot = walk->overlay_end = max_u64(walk->overlay_end, walk->at.dot);
    if (region)
        region->next = walk->overlay_end;
}

// A fill pattern has 32 bits. A wider value is accepted if it is only a negative number, or the
// same four bytes twice.
static uint32_t fill_of(Walk *walk, const Expr *expr) {
    uint64_t fill = eval(&walk->at, expr).number;
    uint32_t low = (uint32_t)fill;
    if (fill != low && fill >> 32 != low && fill != (uint64_t)(int32_t)low && walk->at.reports)
        source_error(walk->at.task, expr->place, MSG_SCRIPT_EXPRESSION,
                     "a fill pattern has 4 bytes, and 0x%" PRIx64 " needs more", fill);
    return __builtin_bswap32(low);
}

static void place_output(Walk *walk, OutputSection *output) {
    Link *link = walk->at.link;
    uint64_t dot_before = walk->at.dot;
    walk->at.dot = output->address = start_of(walk, output);
    walk->at.section = output;
    set_load_address(walk, output);
    if (output->spec && output->spec->fill)
        output->fill = fill_of(walk, output->spec->fill);
    bool has_wrapped = false;
    VEC_EACH (statement, output->statements) {
        run_statement(walk, *statement, output);
        has_wrapped |= walk->at.dot < (*statement)->address;
    }
    output->size = walk->at.dot - output->address;
    check_wrap(walk, output, output->address, has_wrapped);
    // .relro_padding reaches to the end of its page. It does not move dot, since the next segment
    // starts on a new page anyway.
    if (link->synthetic.relro_padding && link->synthetic.relro_padding->section.output == output)
        output->size = align_up(walk->at.dot, link->layout.common_page_size) - output->address;
    if (output->flags & SHF_ALLOC) {
        leave_regions(walk, output);
        walk->load_end = output->load_address + output->size;
    } else {
        walk->at.dot = dot_before;
    }
    add_to_digest(walk, output->address);
    add_to_digest(walk, output->load_address);
    add_to_digest(walk, output->size);
    walk->previous = output;
    walk->previous_load = output->load ? output->load : walk->previous_load;
}

uint64_t walk_statements(Task *task, Link *link, bool reports) {
    const Config *config = link->config;
    Layout *layout = &link->layout;
    Walk walk = {{task, link, .reports = reports}};
    eval_restart(&walk.at);
    VEC_EACH (region, layout->regions)
        add_to_digest(&walk, region->origin + 3 * region->length);

    walk.at.dot = config->image_base.value;
    if (!link->script.has_sections && !config->relocatable) {
        bool is_fixed = !config->image_base.is_set && !config_is_pic(config);
        layout->headers.address = is_fixed ? EXECUTABLE_BASE : config->image_base.value;
        // If not even the headers fit, the first section reports it.
        if (__builtin_add_overflow(layout->headers.address, link_header_room(link), &walk.at.dot))
            walk.at.dot = UINT64_MAX;
    }
    VEC_EACH (statement, layout->statements) {
        if ((*statement)->output)
            place_output(&walk, (*statement)->output);
        else
            run_statement(&walk, *statement, NULL);
    }
    reserved_place(link);
    return walk.digest;
}
