// Puts the source file and line before each place that a message names.
//
// section_place notes every place that it spells, and the note travels with the message. So no pass
// needs to know of DWARF, and it is read on one thread, only for the messages that are shown, and
// at most once for each object.
#include "explain/source.h"

#include "base/file.h"
#include "explain/dwarf.h"

#include <inttypes.h>

enum { MAX_PLACES = 32, MAX_PATH_SHOWN = 4096 };

typedef struct {
    Dwarf dwarf;
    bool has_variables;
} FileSources;

static void read_lines(Task *task, void *arg) {
    Dwarf *dwarf = arg;
    dwarf->strings = dwarf_section(task, dwarf->file, ".debug_str");
    dwarf->line_strings = dwarf_section(task, dwarf->file, ".debug_line_str");
    dwarf_read_lines(task, dwarf);
}

static void read_variables(Task *task, void *arg) {
    dwarf_read_variables(task, arg);
}

// A section that cannot be inflated is reported by the pass that needs it, if one does.
static void read_quietly(Task *task, TaskFn *read, Dwarf *dwarf) {
    task_run(task, read, dwarf);
    diag_take(task);
    source_ranges_sort(&dwarf->ranges);
}

static const Dwarf *dwarf_for(Task *task, Sources *sources, const Section *section) {
    FileSources *known =
        strmap_get(&sources->by_file, (Str){(const char *)&section->file, sizeof(InputFile *)});
    if (!known) {
        known = NEW(task, FileSources);
        known->dwarf.file = section->file;
        Str key = {(const char *)&known->dwarf.file, sizeof(InputFile *)};
        *strmap_slot(task, &sources->by_file, key) = known;
        read_quietly(task, read_lines, &known->dwarf);
    }
    // .debug_info is far larger than the line tables, and only data needs it.
    if (!(section->flags & SHF_EXECINSTR) && !known->has_variables && known->dwarf.tables.count) {
        known->has_variables = true;
        read_quietly(task, read_variables, &known->dwarf);
    }
    return &known->dwarf;
}

static const char *terminated(Task *task, Str text) {
    return text.size
               ? arena_copy(
                     task, (Str){text.data, strnlen(text.data, min_u64(text.size, MAX_PATH_SHOWN))})
               : "";
}

// Line 0 is the compiler's mark for code that belongs to no one line.
static void add_source(Task *task, Sources *sources, Buffer *text, const MessagePlace *place) {
    const Section *section = place->section;
    if (!section_is_input(section) || !(section->flags & SHF_ALLOC))
        return;
    const SourceRange *range = source_ranges_find(&dwarf_for(task, sources, section)->ranges,
                                                  (DwarfAddress){place->offset, section->index});
    if (!range || place->offset - range->start.offset >= range->size ||
        range->file >= range->table->files.count)
        return;
    const SourceFile *file = &range->table->files.items[range->file];
    const char *folder = terminated(task, file->folder), *name = terminated(task, file->name);
    if (!*name)
        return;
    if (*folder && !text_equal(folder, ".") && !path_is_absolute(name))
        name = text_printf(task, "%s/%s", folder, name);
    buffer_add_printable(task, text, str_of(name));
    if (range->line)
        buffer_printf(task, text, ":%" PRIu32, range->line);
    buffer_add_text(task, text, " in ");
}

typedef struct {
    Sources *sources;
    const Message *message;
    const char *text;
} Request;

static void annotate(Task *task, void *arg) {
    Request *request = arg;
    const MessagePlace *places[MAX_PLACES];
    const char *spellings[MAX_PLACES];
    size_t count = 0;
    for (const MessagePlace *place = request->message->places; place && count < MAX_PLACES;
         place = place->next) {
        Buffer spelling = {0};
        buffer_add_printable(task, &spelling, str_of(place->text));
        spellings[count] = buffer_text(task, &spelling);
        places[count++] = place;
    }
    Buffer text = {0};
    const char *rest = request->text;
    for (size_t round = 0; round < count; round++) {
        const char *first = NULL;
        size_t which = 0;
        for (size_t i = 0; i < count; i++) {
            const char *at = strstr(rest, spellings[i]);
            if (at && (!first || at < first)) {
                first = at;
                which = i;
            }
        }
        if (!first)
            break;
        buffer_add(task, &text, rest, (size_t)(first - rest));
        add_source(task, request->sources, &text, places[which]);
        buffer_add_text(task, &text, spellings[which]);
        rest = first + strlen(spellings[which]);
    }
    buffer_add_text(task, &text, rest);
    request->text = buffer_text(task, &text);
}

const char *explain_sources(Task *task, Sources *sources, const Message *message) {
    Request request = {sources, message, message->text.items};
    if (message->places)
        task_run(task, annotate, &request);
    return request.text;
}
