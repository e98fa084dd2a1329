// Assigns addresses. The default layout takes one walk over the statements. A script may use a
// value before it is set, so its statements are walked again and again until no value changes.
#include "base/number.h"
#include "explain/near_miss.h"
#include "layout/bind.h"
#include "layout/eval.h"
#include "layout/passes.h"
#include "layout/sort.h"
#include "layout/walk.h"
#include "symbols/redirect.h"

#include <inttypes.h>

static uint64_t lowest_address(const Layout *layout) {
    uint64_t lowest = UINT64_MAX;
    VEC_EACH (output, layout->sections)
        if ((*output)->flags & SHF_ALLOC)
            lowest = min_u64(lowest, (*output)->address);
    return lowest;
}

static bool names_headers(const Script *script) {
    VEC_EACH (spec, script->phdrs)
        if (spec->has_file_header || spec->has_program_headers)
            return true;
    return false;
}

// Under a script, the ELF and program headers are loaded if they fit in the first section's page,
// below that section. If PHDRS asks for them, they may take a page of their own.
static void place_headers(Link *link) {
    Layout *layout = &link->layout;
    uint64_t size = link_header_room(link), lowest = lowest_address(layout);
    bool is_wanted = false;
    VEC_EACH (segment, layout->segments)
        is_wanted |= (*segment)->has_headers;
    if (!link->script.has_sections) {
        layout->headers_are_loaded = is_wanted && lowest >= layout->headers.address + size;
        return;
    }
    uint64_t floor = names_headers(&link->script) ? 0 : lowest & -layout->page_size;
    layout->headers_are_loaded = is_wanted && lowest != UINT64_MAX && size <= lowest - floor;
    layout->headers.address = layout->headers_are_loaded ? (lowest - size) & -layout->page_size : 0;
}

static uint64_t walk_quietly(Task *task, Link *link) {
    uint64_t digest = walk_statements(task, link, false);
    place_headers(link);
    VEC_EACH (output, link->layout.sections)
        if ((*output)->flags & SHF_LINK_ORDER && !link->config->relocatable)
            digest += sort_descriptions(task, *output);
    return digest + link->layout.headers.address;
}

static void report_unsettled(Task *task, Link *link) {
    const Layout *layout = &link->layout;
    VEC(uint64_t) before = {0};
    VEC_EACH (output, layout->sections)
        VEC_PUSH(task, before, (*output)->address ^ (*output)->size << 32);
    VEC_EACH (assigned, layout->symbols)
        VEC_PUSH(task, before, (*assigned)->latest.value);
    walk_quietly(task, link);

    diag_error(task, MSG_SCRIPT_UNSETTLED, "the layout does not converge after %d passes",
               MOST_WALKS);
    const uint64_t *old = before.items;
    const char *section = NULL;
    VEC_EACH (output, layout->sections)
        if (*old++ != ((*output)->address ^ (*output)->size << 32) && !section)
            section = (*output)->name;
    if (section)
        diag_note(task, "the address or size of section %s keeps changing", section);
    VEC_EACH (assigned, layout->symbols) {
        if (*old++ == (*assigned)->latest.value)
            continue;
        diag_note(task, "%s: the value of %s keeps changing",
                  source_place_label(task, (*assigned)->place), (*assigned)->symbol->name);
        source_show(task, (*assigned)->place);
        break;
    }
    task_unwind(task);
}

static bool needs_settling(const Link *link) {
    bool has_descriptions = false;
    VEC_EACH (output, link->layout.sections)
        has_descriptions |= ((*output)->flags & SHF_LINK_ORDER) != 0;
    return has_descriptions || link->script.commands.count || link->script.overwrites.count ||
           link->script.has_sections;
}

static void settle(Task *task, Link *link) {
    uint64_t previous = walk_quietly(task, link);
    for (int walks = 1; walks < MOST_WALKS; walks++) {
        uint64_t digest = walk_quietly(task, link);
        if (digest == previous)
            return;
        previous = digest;
    }
    report_unsettled(task, link);
}

static bool is_idle(const Layout *layout, const Segment *segment) {
    if (segment->has_headers && layout->headers_are_loaded)
        return false;
    if (segment->type != PT_LOAD)
        return segment->type == PT_PHDR;
    return !segment->first ||
           segment->last->address + segment->last->size == segment->first->address;
}

static void release_sections(const Layout *layout, const Segment *segment) {
    for (uint32_t index = segment->first->index; index <= segment->last->index; index++) {
        OutputSection *output = layout->sections.items[index - 1];
        output->load = output->load == segment ? NULL : output->load;
    }
}

static void drop_idle_segments(Task *task, Link *link) {
    Layout *layout = &link->layout;
    if (!layout->headers_are_loaded && names_headers(&link->script))
        diag_fail(task, MSG_SCRIPT_PHDRS,
                  "could not allocate headers: they need %" PRIu64
                  " bytes below the first section; start with '. = SIZEOF_HEADERS;'",
                  layout_header_size(layout));
    layout->headers.size = layout_header_size(layout);
    size_t kept = 0;
    VEC_EACH (at, layout->segments) {
        Segment *segment = *at;
        segment->has_headers &= layout->headers_are_loaded;
        if (!is_idle(layout, segment))
            layout->segments.items[kept++] = segment;
        else if (segment->first)
            release_sections(layout, segment);
    }
    layout->segments.count = kept;
}

static void find_entry(Task *task, Link *link) {
    const char *name = link->entry_name;
    const Symbol *symbol = redirect_find(link, name);
    symbol = symbol ? symbol : symbol_table_find(&link->symbols, str_of(name));
    bool is_asked_for = link->config->entry || link->script.entry || !link->config->shared;
    if (symbol && symbol_is_defined(symbol)) {
        link->layout.entry = symbol_address(symbol);
    } else if (!number_parse_c(str_of(name), &link->layout.entry)) {
        link->layout.entry = 0;
        if (!is_asked_for || link->config->binary_output)
            return;
        diag_warn(task, MSG_NO_ENTRY, "cannot find entry symbol %s; not setting start address",
                  name);
        if (!link->config->entry && !link->script.entry)
            diag_note(task, "a code object for a GPU runtime is linked with -shared");
        else
            near_miss_suggest(task, link, name);
    }
}

// An address that the user gave is taken as it is.
static void check_given_addresses(Task *task, const Link *link) {
    const Layout *layout = &link->layout;
    uint64_t base = link->config->image_base.value;
    if (base % layout->page_size && !link->config->binary_output)
        diag_warn(task, MSG_MISALIGNED_ADDRESS,
                  "--image-base: 0x%" PRIx64 " is not a multiple of the page size (%" PRIu64 ")",
                  base, layout->page_size);
    VEC_EACH (output, layout->sections)
        if ((*output)->address & ((*output)->align - 1))
            diag_warn(task, MSG_MISALIGNED_ADDRESS,
                      "address (0x%" PRIx64
                      ") of section %s is not a multiple of alignment (%" PRIu64 ")",
                      (*output)->address, (*output)->name, (*output)->align);
}

void assign_addresses(Task *task, Link *link) {
    if (needs_settling(link))
        settle(task, link);
    walk_statements(task, link, true);
    place_headers(link);
    complete_late_symbols(task, link);
    drop_idle_segments(task, link);
    if (!link->config->relocatable) {
        check_given_addresses(task, link);
        find_entry(task, link);
    }

    Evaluator evaluator = {task, link, .reports = true};
    VEC_EACH (at, link->layout.segments) {
        Segment *segment = *at;
        const OutputSection *first = segment->has_headers ? &link->layout.headers : segment->first;
        segment->address = first ? first->address : 0;
        segment->load_address = segment->address + (segment->has_headers ? segment->load_offset
                                                    : first ? first->load_address - first->address
                                                            : 0);
        if (segment->spec && segment->spec->load_address)
            segment->load_address = eval(&evaluator, segment->spec->load_address).number;
    }
}
