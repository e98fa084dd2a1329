// The linker's reports on kernels: --print-kernels, --kernel-report, --call-graph and --baseline.
#include "amdgpu/report.h"

#include "amdgpu/call_graph.h"
#include "base/file.h"

// A HIP build gives one option to many links, which these tell apart.
#define TARGET_MARK "{target}"
#define OUTPUT_MARK "{output}"

// Each unit of a HIP library may have a link of its own, to which the kernels of all the other
// units in the baseline look gone.
enum { MOST_GONE = 20 };

static const char *expand_path(Task *task, const Link *link, const ObjectFigures *object,
                               const char *pattern) {
    const char *output = link->output_path + path_directory(link->output_path).size;
    Buffer path = {0};
    for (const char *at = pattern, *rest; *at;) {
        if ((rest = text_after(at, OUTPUT_MARK))) {
            buffer_add_text(task, &path, output);
        } else if ((rest = text_after(at, TARGET_MARK))) {
            // Windows and CI services refuse a colon in a file's name.
            for (const char *c = object->target; *c; c++)
                VEC_PUSH(task, path, *c == ':' ? '_' : *c);
        } else {
            VEC_PUSH(task, path, *at);
            rest = at + 1;
        }
        at = rest;
    }
    return buffer_text(task, &path);
}

static void save_report(Task *task, Link *link, const ObjectFigures *object, MessageId id,
                        const char *pattern, Buffer text) {
    const char *path = expand_path(task, link, object, pattern);
    link_report(task, link, id, path, text);
    // The user cannot make a folder ahead whose name the link chooses.
    if (!str_equal(path_directory(path), path_directory(pattern)))
        link->reports.items[link->reports.count - 1].makes_folders = true;
}

static bool is_for_target(const void *target, const BaselineKernel *kernel) {
    return text_equal(kernel->target, target);
}

static void compare_with_baseline(Task *task, Link *link, const ObjectFigures *object) {
    const char *path = expand_path(task, link, object, link->config->baseline);
    Baseline baseline = {0};
    baseline_read(task, &baseline, path, is_for_target, object->target);
    VEC_PUSH(task, link->files_read, path);
    Printer printer = {task};
    BaselineResult result =
        baseline_compare(&printer, &baseline, path, &(ObjectFiguresVec){&object, 1}, MOST_GONE);
    diag_text(task, MSG_BASELINE, printer.text);
    baseline_judge(task, path, result);
}

void report_kernels(Task *task, Link *link) {
    const Config *config = link->config;
    if (!config_reports_kernels(config) || config->relocatable)
        return;
    Describing how = {task, config->keep_kernels, config->no_demangle, &(StrMap){0}};
    const ObjectFigures *object = report_describe(task, link, link->output_path, &how);
    if (config->keep_kernels)
        VEC_PUSH(task, link->code_objects, object);
    if (config->print_kernels) {
        Printer printer = {task};
        report_print_summary(&printer, object->target, object->kernels, object->kernel_count, 1);
        report_print_table(&printer, object->kernels, object->kernel_count);
        link_report(task, link, MSG_PRINT_KERNELS, "-", printer.text);
    }
    if (config->kernel_report) {
        Printer printer = {task};
        report_print_object(&printer, object);
        save_report(task, link, object, MSG_KERNEL_REPORT, config->kernel_report, printer.text);
    }
    if (config->call_graph)
        save_report(task, link, object, MSG_CALL_GRAPH, config->call_graph,
                    report_draw_call_graph(task, link, object));
    if (config->baseline)
        compare_with_baseline(task, link, object);
}
