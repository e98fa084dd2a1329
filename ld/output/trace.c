// The reports on what resolution did: which files it loaded, and why.
#include "output/report_parts.h"
#include "output/reports.h"

static Buffer loaded_files(Task *task, const Link *link) {
    Buffer out = {0};
    VEC_EACH (file, link->objects)
        report_line(task, &out, "%s", file_label(task, *file));
    VEC_EACH (file, link->shared_objects)
        report_line(task, &out, "%s", file_label(task, *file));
    return out;
}

static const char *mention_kind(const InputFile *file, uint32_t index) {
    if (!file->elf_symbols)
        return file_own_global(file, index) && symbol_is_defined(file_global(file, index))
                   ? "definition of"
                   : "reference to";
    uint16_t section = file->elf_symbols[index].st_shndx;
    return section == SHN_UNDEF        ? "reference to"
           : file->kind == FILE_SHARED ? "shared definition of"
           : section == SHN_COMMON     ? "common definition of"
                                       : "definition of";
}

static void add_mentions(Task *task, Buffer *out, const StrMap *traced, const FileVec *files) {
    VEC_EACH (each, *files) {
        const InputFile *file = *each;
        for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
            const Symbol *symbol = file_global(file, i);
            if (symbol && strmap_get(traced, symbol_name(symbol)))
                report_line(task, out, "%s: %s %s", file_label(task, file), mention_kind(file, i),
                            symbol->name);
        }
    }
}

static Buffer traced_symbols(Task *task, const Link *link) {
    Buffer out = {0};
    StrMap traced = {0};
    VEC_EACH (name, link->config->traced_symbols)
        *strmap_slot(task, &traced, str_of(*name)) = (void *)*name;
    VEC_EACH (lazy, link->symbols.lazy_definitions)
        if (strmap_get(&traced, symbol_name(lazy->symbol)))
            report_line(task, &out, "%s: lazy definition of %s", file_label(task, lazy->file),
                        lazy->symbol->name);
    add_mentions(task, &out, &traced, &link->objects);
    add_mentions(task, &out, &traced, &link->shared_objects);
    VEC_EACH (command, link->assignments)
        if (strmap_get(&traced, str_of((*command)->name)))
            report_line(task, &out, "%s: definition of %s", (*command)->place.source->name,
                        (*command)->name);
    return out;
}

// Tabs part the columns, so here they are escaped too.
static void add_column(Task *task, Buffer *out, const char *text, char end) {
    for (const char *tab; (tab = strchr(text, '\t')); text = tab + 1) {
        buffer_add_printable(task, out, (Str){text, (size_t)(tab - text)});
        buffer_add_text(task, out, "\\x09");
    }
    report_add(task, out, text);
    VEC_PUSH(task, *out, end);
}

static Buffer extractions(Task *task, const Link *link) {
    Buffer out = {0};
    buffer_add_text(task, &out, "reference\textracted\tsymbol\n");
    VEC_EACH (each, link->objects) {
        const InputFile *file = *each;
        if (!file->extracted_for)
            continue;
        add_column(task, &out,
                   file->extracted_by ? file_label(task, file->extracted_by)
                                      : file->extracted_by_option,
                   '\t');
        add_column(task, &out, file_label(task, file), '\t');
        add_column(task, &out, link_name_label(task, link, file->extracted_for->name), '\n');
    }
    return out;
}

// Not queued, since a link that fails needs these most.
static void write_now(Task *task, MessageId id, const char *path, Buffer text) {
    if (text_equal(path, "-"))
        diag_text(task, id, text);
    else
        outfile_save(task, path, buffer_str(&text));
}

void report_inputs(Task *task, Link *link) {
    const Config *config = link->config;
    if (config->trace)
        diag_text(task, MSG_TRACE, loaded_files(task, link));
    if (config->traced_symbols.count)
        diag_text(task, MSG_TRACE_SYMBOL, traced_symbols(task, link));
    if (config->why_extract)
        write_now(task, MSG_WHY_EXTRACT, config->why_extract, extractions(task, link));
    if (config->reproduce)
        reproduce_save(task, link);
}
