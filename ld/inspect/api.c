// The public functions of amdgpu-ld/kernels.h.
#include "base/parallel.h"
#include "driver/handle.h"
#include "inspect/inspect.h"

static void keep_kernels(Task *task, void *ld) {
    (void)task;
    ((amdgpu_ld *)ld)->config.keep_kernels = true;
}

amdgpu_ld_status amdgpu_ld_keep_kernels(amdgpu_ld *ld) {
    return handle_run(ld, keep_kernels, ld);
}

static void inspect(Task *task, void *arg) {
    amdgpu_ld *ld = arg;
    const Config *config = &ld->config;
    ld->has_linked = true;
    if (!config->inputs.count)
        diag_fail(task, MSG_NO_INPUT, "no input files");
    VEC_EACH (input, config->inputs)
        if (input->kind != INPUT_PATH && input->kind != INPUT_MEMORY)
            diag_fail(task, MSG_USAGE,
                      "amdgpu_ld_inspect takes files by path or in memory, but '%s' is a library "
                      "to search for, a script or a definition",
                      input->name);
    ld->job.threads = (unsigned)min_u64(max_u64(config->threads, 1), MAX_THREADS);
    ld->job.always_parallel = config->always_parallel;
    InspectOptions options = {.with_arguments = true, .no_demangle = config->no_demangle};
    FindingVec findings =
        inspect_inputs(task, &options, config->inputs.items, config->inputs.count);
    ld->link = NEW(task, Link); // It only holds the list, where a link would have left it.
    VEC_EACH (finding, findings)
        if (finding->figures)
            VEC_PUSH(task, ld->link->code_objects, finding->figures);
}

amdgpu_ld_status amdgpu_ld_inspect(amdgpu_ld *ld) {
    amdgpu_ld_status status = handle_run(ld, inspect, ld);
    if (ld) {
        parallel_stop(&ld->job);
        job_clean_up(&ld->job);
    }
    return status;
}

size_t amdgpu_ld_code_objects(const amdgpu_ld *ld, const amdgpu_ld_code_object *const **objects) {
    const Link *link = ld ? ld->link : NULL;
    *objects = link ? link->code_objects.items : NULL;
    return link ? link->code_objects.count : 0;
}

typedef struct {
    const amdgpu_ld *ld;
    const char *text;
} JsonCall;

static void make_json(Task *task, void *arg) {
    JsonCall *call = arg;
    const Link *link = call->ld->link;
    Printer printer = {task};
    report_print_objects(&printer, link ? &link->code_objects : &(ObjectFiguresVec){0}, true);
    call->text = buffer_text(task, &printer.text);
}

const char *amdgpu_ld_code_objects_json(amdgpu_ld *ld) {
    JsonCall call = {ld};
    if (ld)
        task_run(&ld->task, make_json, &call);
    return call.text;
}
