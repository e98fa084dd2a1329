// The reports that have a file of their own.
#pragma once

#include "model/link.h"

Buffer map_text(Task *task, const Link *link);
void cref_add(Task *task, Buffer *out, const Link *link);
Buffer why_live_text(Task *task, const Link *link);
Buffer depfile_text(Task *task, const Link *link);
Buffer reproduce_archive(Task *task, const Link *link);

// Users' names may hold anything, and a report has one entry to a line.
static inline void report_add(Task *task, Buffer *out, const char *text) {
    buffer_add_printable(task, out, str_of(text));
}

// Text around users' names. Ends the line.
void report_line(Task *task, Buffer *out, const char *format, ...) PRINTF_LIKE(3);
