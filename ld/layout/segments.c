// Makes the program headers, and chooses the sections that each covers: as PHDRS says, or else by
// their permissions.
#include "layout/eval.h"
#include "layout/passes.h"

static Segment *add_segment(Task *task, Link *link, uint32_t type, uint32_t flags) {
    Segment *segment = NEW(task, Segment);
    *segment = (Segment){type, flags, .align = type == PT_LOAD ? link->layout.page_size : 0};
    VEC_PUSH(task, link->layout.segments, segment);
    return segment;
}

static void cover(Segment *segment, OutputSection *output) {
    segment->first = segment->first ? segment->first : output;
    segment->last = output;
    segment->align = max_u64(segment->align, output->align);
    if (segment->type == PT_LOAD)
        output->load = segment;
}

static uint32_t permissions_of(const OutputSection *output) {
    return PF_R | (output->flags & SHF_WRITE ? PF_W : 0) |
           (output->flags & SHF_EXECINSTR ? PF_X : 0);
}

static void cover_named(Task *task, Link *link, OutputSection *output, const char *name) {
    VEC_EACH (segment, link->layout.segments) {
        if (!text_equal((*segment)->spec->name, name))
            continue;
        // A section that is not loaded joins no PT_LOAD. Its :phdr only holds for those that
        // follow.
        if ((*segment)->type == PT_LOAD && !(output->flags & SHF_ALLOC))
            return;
        cover(*segment, output);
        if (!(*segment)->spec->flags)
            (*segment)->flags |= permissions_of(output);
        return;
    }
    if (!text_equal(name, "NONE"))
        diag_error(task, MSG_SCRIPT_PHDRS, "section %s: program header '%s' is not listed in PHDRS",
                   output->name, name);
}

static void follow_script(Task *task, Link *link) {
    Evaluator evaluator = {task, link, .reports = true};
    TextVec names = {0};
    VEC_EACH (spec, link->script.phdrs) {
        uint32_t flags = spec->flags ? (uint32_t)eval(&evaluator, spec->flags).number : PF_R;
        Segment *segment = add_segment(task, link, spec->type, flags);
        segment->spec = spec;
        segment->has_headers = spec->has_file_header || spec->has_program_headers;
        if (spec->type == PT_LOAD && !names.count)
            VEC_PUSH(task, names, spec->name);
    }
    VEC_EACH (output, link->layout.sections) {
        if ((*output)->phdrs.count)
            names = (*output)->phdrs;
        else if (!((*output)->flags & SHF_ALLOC))
            continue;
        VEC_EACH (name, names)
            cover_named(task, link, *output, *name);
    }
}

static bool has_own_load_address(const OutputSection *output) {
    const OutputSpec *spec = output->spec;
    return spec && (spec->load_address || (spec->overlay && spec->overlay != spec));
}

static bool continues(const Link *link, const Segment *load, const OutputSection *output,
                      uint32_t flags) {
    uint32_t different = load->flags ^ flags;
    if (link->config->no_rosegment && !(flags & PF_W))
        different &= ~(uint32_t)PF_X;
    if (different)
        return false;
    if (!load->first)
        return !output->region;
    if (output->region != load->first->region || output->load_region != load->first->load_region ||
        has_own_load_address(output))
        return false;
    // The loader makes whole pages read-only after relocating.
    if (load->last->is_relro && !output->is_relro)
        return false;
    // Bytes after SHT_NOBITS would put all its zeros into the file.
    return link->script.has_sections || output->type == SHT_NOBITS ||
           load->last->type != SHT_NOBITS;
}

static void add_loads(Task *task, Link *link) {
    const Config *config = link->config;
    bool is_paged = config_is_paged(config);
    Segment *load = NULL;
    if (is_paged) {
        add_segment(task, link, PT_PHDR, PF_R)->has_headers = true;
        load = add_segment(task, link, PT_LOAD, PF_R);
        load->has_headers = true;
    }
    VEC_EACH (at, link->layout.sections) {
        OutputSection *output = *at;
        if (!(output->flags & SHF_ALLOC))
            continue;
        uint32_t flags = config->omagic ? PF_R | PF_W | PF_X : permissions_of(output);
        if (!load || !continues(link, load, output, flags)) {
            load = add_segment(task, link, PT_LOAD, flags);
            output->starts_page = is_paged && !link->script.has_sections && !config->binary_output;
        }
        load->flags |= flags;
        cover(load, output);
    }
}

static void add_relro(Task *task, Link *link) {
    Segment *relro = NULL;
    bool has_ended = false;
    VEC_EACH (at, link->layout.sections) {
        OutputSection *output = *at;
        has_ended |= relro && output->flags & SHF_ALLOC && !output->is_relro;
        if (!output->is_relro)
            continue;
        if (has_ended) {
            diag_error(task, MSG_RELRO_SPLIT,
                       "section: %s is not contiguous with other relro sections", output->name);
            diag_note(task, "place it next to %s, or link with -z norelro", relro->last->name);
            continue;
        }
        relro = relro ? relro : add_segment(task, link, PT_GNU_RELRO, PF_R);
        cover(relro, output);
        relro->align = 1;
    }
}

static void add_table(Task *task, Link *link, uint32_t type, const Synthetic *table) {
    if (synthetic_is_placed(table))
        cover(add_segment(task, link, type, permissions_of(table->section.output)),
              table->section.output);
}

static void add_notes(Task *task, Link *link) {
    Segment *notes = NULL;
    VEC_EACH (at, link->layout.sections) {
        OutputSection *output = *at;
        if (output->type != SHT_NOTE || !(output->flags & SHF_ALLOC)) {
            notes = NULL;
            continue;
        }
        if (!notes || notes->last->load != output->load || notes->last->align != output->align)
            notes = add_segment(task, link, PT_NOTE, PF_R);
        cover(notes, output);
    }
}

void create_segments(Task *task, Link *link) {
    const Config *config = link->config;
    if (link->script.phdrs.count) {
        follow_script(task, link);
        return;
    }
    add_loads(task, link);
    add_table(task, link, PT_DYNAMIC, link->synthetic.dynamic);
    add_relro(task, link);
    add_table(task, link, PT_GNU_EH_FRAME, link->synthetic.eh_frame_hdr);
    if (!config->no_gnu_stack)
        add_segment(task, link, PT_GNU_STACK, PF_R | PF_W | (config->exec_stack ? PF_X : 0))
            ->memory_size = config->stack_size.value;
    add_notes(task, link);
}
