// amdgpu-inspect: reads the files, and shows or checks what the options ask for.
#include "base/file.h"
#include "base/outfile.h"
#include "base/parallel.h"
#include "cli/guard.h"
#include "driver/messages.h"
#include "inspect/command/views.h"

#include <inttypes.h>
#include <stdio.h>

#define PROGRAM "amdgpu-inspect"

enum {
    MOST_DEFAULT_THREADS = 16, // Each holds a bundle in memory.
    PROGRESS_DELAY_NS = 500000000,
    PROGRESS_STEP_NS = 100000000,
};

typedef struct {
    char **arguments;
    Request request;
    Config config; // For the sink.
    MessageSink sink;
    size_t fault_count; // The warnings of --check.
    bool has_failed_check;
    _Atomic uint64_t next_progress_ns;
    atomic_bool shows_progress;
} Invocation;

static void print_error_text(const char *text) {
    system_write(system_stream(SYSTEM_STDERR), SYSTEM_IN_ORDER, text, strlen(text));
}

static void show_progress(void *user, size_t done, size_t total) {
    Invocation *invocation = user;
    uint64_t now = system_clock_ns(), due = invocation->next_progress_ns;
    if (now < due || !atomic_compare_exchange_strong(&invocation->next_progress_ns, &due,
                                                     now + PROGRESS_STEP_NS))
        return;
    char line[80];
    snprintf(line, sizeof line, "\r" PROGRAM ": reading: %3zu%%", 100 * done / total);
    invocation->shows_progress = true;
    print_error_text(line);
}

static void clear_progress(Invocation *invocation) {
    if (atomic_exchange(&invocation->shows_progress, false))
        print_error_text("\r                              \r");
}

static void print_message(void *user, const amdgpu_ld_message *message) {
    Invocation *invocation = user;
    clear_progress(invocation);
    bool is_error = message->level == AMDGPU_LD_ERROR;
    print_error_text(is_error ? PROGRAM ": error: " : PROGRAM ": warning: ");
    print_error_text(message->text);
    print_error_text("\n");
    if (is_error)
        return;
    print_error_text(">>> --no-warn=");
    print_error_text(message->id);
    print_error_text(" silences this\n");
    invocation->fault_count += !text_equal(message->id, message_name(MSG_NO_DEVICE_CODE));
}

static void write_to_stream(Printer *printer, SystemStream stream) {
    Str text = buffer_str(&printer->text);
    printer->text.count = 0;
    int error = system_write(system_stream(stream), SYSTEM_IN_ORDER, text.data, text.size);
    if (error)
        diag_fail(printer->task, MSG_CANNOT_WRITE, "cannot write to standard %s: %s",
                  stream == SYSTEM_STDOUT ? "output" : "error",
                  diag_strerror(printer->task, error));
}

static void drain_to_output(Printer *printer) {
    write_to_stream(printer, SYSTEM_STDOUT);
}

static void drain_to_error(Printer *printer) {
    write_to_stream(printer, SYSTEM_STDERR);
}

static void drain_to_file(Printer *printer) {
    outfile_append(printer->task, printer->user, printer->text.items, printer->text.count);
    printer->text.count = 0;
}

static void write_page(Task *task, const Request *request, const GroupVec *groups) {
    OutFile *file = outfile_create(task, request->html, 0, false);
    Printer printer = {task, .drain = drain_to_file, .user = file};
    view_print_page(&printer, request, groups);
    drain_to_file(&printer);
    outfile_commit(task, file);
}

static bool is_requested(const void *arg, const BaselineKernel *kernel) {
    const Request *request = arg;
    return inspect_takes_target(&request->reading, kernel->target) &&
           request_takes_kernel(request, kernel->name, kernel->label);
}

static void print_check_summary(Printer *printer, const FindingVec *findings,
                                const Invocation *invocation) {
    size_t linked = 0;
    VEC_EACH (finding, *findings)
        linked += finding->is_linked;
    buffer_add_text(printer->task, &printer->text, "Checked ");
    printer_add_count(printer, linked, "code object");
    buffer_add_text(printer->task, &printer->text, ": ");
    printer_add_count(printer, invocation->fault_count, "fault");
    if (invocation->sink.error_count)
        buffer_add_text(printer->task, &printer->text, "; the rest could not be read");
    if (linked < findings->count)
        buffer_printf(printer->task, &printer->text, "; %zu not linked yet, and so not checked",
                      findings->count - linked);
    printer_end_line(printer);
}

// A filter that matches nothing is most often misspelt, and would let any check pass.
static void check_filters(Task *task, const Request *request, const GroupVec *groups) {
    size_t kernels = 0;
    VEC_EACH (group, *groups)
        kernels += group->kernels.count;
    if (request->reading.targets.count && !groups->count)
        diag_error(task, MSG_BAD_OPTION_VALUE,
                   "--target matches no code object; --summary alone lists the targets");
    else if (request->kernels.count && !kernels)
        diag_warn(task, MSG_NO_DEVICE_CODE, "--kernel matches no kernel");
}

static void show(Task *task, Invocation *invocation, const FindingVec *findings,
                 const Baseline *baseline) {
    const Request *request = &invocation->request;
    GroupVec groups = view_groups(task, request, findings);
    ObjectFiguresVec objects = {0};
    if (request->json || request->baselines.count)
        objects = view_objects(task, request, findings);
    Printer printer = {task, .drain = drain_to_output};
    if (request->json) {
        report_print_objects(&printer, &objects, request->reading.with_arguments);
        printer.drain(&printer);
        printer.drain = drain_to_error;
    }
    if (request->table || request->summary)
        view_print_tables(&printer, request, &groups);
    if (request->reading.with_linkers)
        view_print_linkers(&printer, findings);
    if (request->sizes)
        view_print_sizes(&printer, &groups);
    if (request->reading.check)
        print_check_summary(&printer, findings, invocation);
    if (request->baselines.count) {
        const char *name =
            request->baselines.count > 1 ? "the baselines" : request->baselines.items[0];
        baseline_judge(task, name, baseline_compare(&printer, baseline, name, &objects, SIZE_MAX));
    }
    printer.drain(&printer);
    if (request->html)
        write_page(task, request, &groups);
    if (!invocation->sink.error_count)
        check_filters(task, request, &groups);
}

static void run(Task *task, void *arg) {
    Invocation *invocation = arg;
    Request *request = &invocation->request;
    request_parse(task, request, invocation->arguments);
    if (!sink_deliver(&invocation->sink, task))
        return;
    if (request->help || request->version) {
        Printer printer = {task, request->help ? request_help(task) : (Buffer){0}};
        buffer_add_text(task, &printer.text,
                        request->help ? "" : PROGRAM " " AMDGPU_LD_VERSION "\n");
        drain_to_output(&printer);
        return;
    }
    invocation->config.silenced_warnings = request->silenced_warnings;
    task->job->threads =
        (unsigned)(request->threads ? min_u64(request->threads, MAX_THREADS)
                                    : min_u64(system_cpu_count(), MOST_DEFAULT_THREADS));
    Baseline baseline = {0};
    VEC_EACH (path, request->baselines)
        baseline_read(task, &baseline, *path, is_requested, request);
    if (request->reading.extract_to)
        file_make_directories(task, request->reading.extract_to);
    if (system_is_terminal(system_stream(SYSTEM_STDERR))) {
        request->reading.progress = show_progress;
        request->reading.user = invocation;
        invocation->next_progress_ns = system_clock_ns() + PROGRESS_DELAY_NS;
    }

    FindingVec findings =
        inspect_inputs(task, &request->reading, request->inputs.items, request->inputs.count);
    clear_progress(invocation);
    sink_deliver(&invocation->sink, task);
    invocation->has_failed_check = request->reading.check && invocation->fault_count;
    show(task, invocation, &findings, &baseline);
}

int main(int argc, char **argv) {
    system_start_command(&argc, &argv);
    Invocation invocation = {argv + (argc > 0), .config.error_limit = {0, true}};
    invocation.sink.config = &invocation.config;
    Job job;
    Task task;
    job_start(&job, &task, &(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), &invocation, print_message});
    guard_mapped_files(&job, PROGRAM);
    bool is_finished = task_run(&task, run, &invocation);
    bool has_no_error = sink_deliver(&invocation.sink, &task);
    if (job.out_of_memory)
        message_send(&job, AMDGPU_LD_ERROR, MSG_OUT_OF_MEMORY, "out of memory");
    parallel_stop(&job);
    job_finish(&job);
    return !is_finished || !has_no_error || invocation.has_failed_check;
}
