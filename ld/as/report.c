// Reports errors and warnings at the line that the user wrote, even if a macro has copied it.
#include "as/report.h"

size_t line_after(Str text, size_t offset) {
    while (offset < text.size && text.data[offset] != '\n' && text.data[offset] != '\r')
        offset++;
    if (str_starts_with(str_skip(text, offset), STR("\r\n")))
        offset++;
    return offset + (offset < text.size);
}

static Place original_of(Task *task, Place copy) {
    Str text = copy.text->source.text;
    size_t line = source_line(task, (SourcePlace){&copy.text->source, copy.offset}) - 1;
    size_t start = copy.offset;
    while (start > 0 && text.data[start - 1] != '\n' && text.data[start - 1] != '\r')
        start--;

    Place place = copy.text->origin;
    Str original = place.text->source.text;
    for (line %= copy.text->line_count; line > 0; line--)
        place.offset = line_after(original, place.offset);
    // Columns agree up to the first parameter.
    for (; start < copy.offset && place.offset < original.size; start++, place.offset++)
        if (text.data[start] != original.data[place.offset] || text.data[start] == '\\')
            break;
    return place;
}

static SourcePlace in_file(Task *task, Place place) {
    while (place.text->origin.text)
        place = original_of(task, place);
    return (SourcePlace){&place.text->source, place.offset};
}

const char *place_label(Assembler *as, Place place) {
    return place.text ? source_place_label(as->task, in_file(as->task, place)) : "the command line";
}

static void report(Assembler *as, Place place, bool error, Str cause) {
    const char *label = place_label(as, place);
    if (error)
        diag_error(as->task, MSG_BAD_ASSEMBLY, "%s: %s", label, cause.data);
    else
        diag_warn(as->task, MSG_DOUBTFUL_ASSEMBLY, "%s: %s", label, cause.data);
    if (place.text)
        source_show(as->task, in_file(as->task, place));
}

void as_fail(Assembler *as, Place place, const char *format, ...) {
    report(as, place, true, STR_FORMATTED(as->task, format));
    task_unwind(as->task);
}

void as_stop(Assembler *as, Place place, const char *format, ...) {
    as->stopped = true;
    as_fail(as, place, "%s", STR_FORMATTED(as->task, format).data);
}

void as_warn(Assembler *as, Place place, const char *format, ...) {
    if (as->options->no_warnings || ++as->warnings > MAX_MESSAGES)
        return;
    report(as, place, as->options->fatal_warnings, STR_FORMATTED(as->task, format));
    as->errors += as->options->fatal_warnings;
    if (as->warnings == MAX_MESSAGES)
        diag_note(as->task, "further warnings are not shown");
}

typedef struct {
    Assembler *as;
    void (*step)(Assembler *as, void *arg);
    void *arg;
} Attempt;

static void run_attempt(Task *task, void *arg) {
    (void)task;
    Attempt *attempt = arg;
    attempt->step(attempt->as, attempt->arg);
}

bool as_try(Assembler *as, void (*step)(Assembler *as, void *arg), void *arg) {
    if (as->stopped)
        return false;
    as->nesting = 0;
    if (task_run(as->task, run_attempt, &(Attempt){as, step, arg}))
        return true;
    as->stopped |= as->task->job->out_of_memory;
    if (++as->errors >= MAX_MESSAGES && !as->stopped) {
        as->stopped = true;
        diag_error(as->task, MSG_TOO_MANY_ERRORS, "stopping after %d errors", MAX_MESSAGES);
    }
    return false;
}
