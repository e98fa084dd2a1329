// Runs the reports on a finished link, and holds those that are too short for a file of their own.
#include "output/reports.h"

#include "output/report_parts.h"

#include <inttypes.h>

void report_line(Task *task, Buffer *out, const char *format, ...) {
    Buffer line = {arena_scratch(task, 256), 0, 256};
    va_list args;
    va_start(args, format);
    buffer_vprintf(task, &line, format, args);
    va_end(args);
    buffer_add_printable(task, out, buffer_str(&line));
    VEC_PUSH(task, *out, '\n');
}

static void add_if_removed(Task *task, Buffer *out, const Section *section) {
    if (section_state(section) == SECTION_UNREACHED)
        report_line(task, out, "removing unused section %s", section_label(task, section));
}

static Buffer removed_sections(Task *task, const Link *link) {
    Buffer out = {0};
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION (section, range)
            add_if_removed(task, &out, section);
    VEC_EACH (section, link->commons)
        add_if_removed(task, &out, *section);
    return out;
}

// In the largest unit that divides it.
static void add_size(Task *task, Buffer *out, uint64_t size) {
    static const char *const units[] = {"KB", "MB", "GB"};
    for (size_t i = COUNT(units); i > 0; i--) {
        if (size % ((uint64_t)1 << (10 * i)) == 0) {
            buffer_printf(task, out, "%10" PRIu64 " %s", size >> (10 * i), units[i - 1]);
            return;
        }
    }
    buffer_printf(task, out, " %10" PRIu64 " B", size);
}

static Buffer memory_usage(Task *task, const Link *link) {
    Buffer out = {0};
    buffer_add_text(task, &out, "Memory region         Used Size  Region Size  %age Used\n");
    VEC_EACH (region, link->layout.regions) {
        uint64_t used = region->next - region->origin;
        report_add(task, &out, text_printf(task, "%16s: ", region->spec->name));
        add_size(task, &out, used);
        if (region->length) {
            add_size(task, &out, region->length);
            // Not %f, whose decimal point follows the calling program's locale.
            uint64_t hundredths =
                (uint64_t)(((__uint128_t)used * 10000 + region->length / 2) / region->length);
            buffer_printf(task, &out, "    %3" PRIu64 ".%02" PRIu64 "%%", hundredths / 100,
                          hundredths % 100);
        }
        VEC_PUSH(task, out, '\n');
    }
    return out;
}

static const char *or_printed(const char *path) {
    return path ? path : "-";
}

void write_reports(Task *task, Link *link) {
    const Config *config = link->config;
    if (config->why_live.count)
        diag_text(task, MSG_WHY_LIVE, why_live_text(task, link));
    if (config->print_gc_sections)
        link_report(task, link, MSG_GC_SECTIONS, or_printed(config->gc_sections_file),
                    removed_sections(task, link));
    if (config->map_file || config->cref) {
        BufferVec text = {0};
        if (config->map_file)
            map_add(task, &text, link);
        if (config->cref)
            cref_add(task, &text, link);
        link_report_blocks(task, link, MSG_MAP, or_printed(config->map_file), text);
    }
    if (config->print_memory_usage)
        diag_text(task, MSG_MEMORY_USAGE, memory_usage(task, link));
    if (config->dependency_file)
        link_report(task, link, MSG_DEPENDENCY_FILE, config->dependency_file,
                    depfile_text(task, link));
}
