// The reports that have a file of their own.
#pragma once

#include "model/link.h"

void map_add(Task *task, BufferVec *out, const Link *link);
void cref_add(Task *task, BufferVec *out, const Link *link);
Buffer why_live_text(Task *task, const Link *link);
Buffer depfile_text(Task *task, const Link *link);
void reproduce_save(Task *task, const Link *link);

// Users' names may hold anything, and a report has one entry to a line.
static inline void report_add(Task *task, Buffer *out, const char *text) {
    buffer_add_printable(task, out, str_of(text));
}

// As file_label, with no copy in between.
static inline void report_add_file(Task *task, Buffer *out, const InputFile *file) {
    if (file->archive) {
        report_add(task, out, file->archive);
        VEC_PUSH(task, *out, '(');
    }
    report_add(task, out, file->name);
    if (file->archive)
        VEC_PUSH(task, *out, ')');
}

// Text around users' names. Ends the line.
void report_line(Task *task, Buffer *out, const char *format, ...) PRINTF_LIKE(3);
