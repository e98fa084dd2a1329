// The public functions. Each runs its work as a task, so that no failure unwinds past it.
#include "driver/handle.h"
#include "driver/passes.h"
#include "input/prepared.h"

#include <stdlib.h>

static void start_over(amdgpu_ld *ld) {
    ld->config = (Config){0};
    ld->parser = (ArgParser){.config = &ld->config};
    ld->sink = (MessageSink){.config = &ld->config};
    ld->status = AMDGPU_LD_OK;
    ld->has_linked = false;
    ld->link = NULL;
}

amdgpu_ld *amdgpu_ld_new(const amdgpu_ld_hooks *hooks) {
    amdgpu_ld_hooks own = {0};
    if (hooks)
        memcpy(&own, hooks, min_u64(hooks->size, sizeof own));
    if (!own.alloc || !own.release) {
        own.alloc = NULL;
        own.release = NULL;
    }
    amdgpu_ld *ld = own.alloc ? own.alloc(own.user, sizeof *ld) : malloc(sizeof *ld);
    if (!ld)
        return NULL;
    job_start(&ld->job, &ld->task, &own);
    ld->lto = NULL;
    start_over(ld);
    return ld;
}

void amdgpu_ld_reset(amdgpu_ld *ld) {
    if (!ld)
        return;
    job_reset(&ld->job, &ld->task);
    start_over(ld);
}

void amdgpu_ld_free(amdgpu_ld *ld) {
    if (!ld)
        return;
    amdgpu_ld_hooks hooks = ld->job.hooks;
    job_finish(&ld->job);
    if (hooks.release)
        hooks.release(hooks.user, ld);
    else
        free(ld);
}

const char *amdgpu_ld_undefined_name(const amdgpu_ld *ld, size_t index) {
    const Link *link = ld ? ld->link : NULL;
    return link && index < link->undefined_names.count ? link->undefined_names.items[index] : NULL;
}

const char *amdgpu_ld_version(void) {
    return AMDGPU_LD_VERSION;
}

// The arguments of whichever public function is running.
typedef struct {
    amdgpu_ld *ld;
    size_t count;
    const char *const *args;
    InputKind kind;
    const char *name;
    Str bytes;
    const Prepared *prepared;
    bool to_memory;
} Call;

static void check_inputs_unchanged(Task *task, void *arg) {
    (void)arg;
    file_check_unchanged(task);
}

amdgpu_ld_status handle_run(amdgpu_ld *ld, TaskFn *fn, void *arg) {
    if (!ld)
        return AMDGPU_LD_NO_MEMORY;
    if (ld->status != AMDGPU_LD_OK)
        return ld->status;
    if (ld->has_linked) {
        message_send(&ld->job, AMDGPU_LD_ERROR, MSG_USAGE,
                     "this handle has linked already; call amdgpu_ld_reset first");
        return ld->status = AMDGPU_LD_FAILED;
    }
    bool finished = task_run(&ld->task, fn, arg);
    if (ld->link && ld->link->needs_lto && !ld->job.out_of_memory)
        return ld->status = AMDGPU_LD_NEEDS_LTO;
    // An input that changed under the link may be the cause of its errors.
    if (!finished)
        task_run(&ld->task, check_inputs_unchanged, NULL);
    // Warnings about arguments wait for the link, since later arguments may silence them.
    if ((ld->has_linked || ld->task.error_count) && !sink_deliver(&ld->sink, &ld->task))
        finished = false;
    if (ld->job.out_of_memory)
        message_send(&ld->job, AMDGPU_LD_ERROR, MSG_OUT_OF_MEMORY, "out of memory");
    return ld->status = ld->job.out_of_memory ? AMDGPU_LD_NO_MEMORY
                        : finished            ? AMDGPU_LD_OK
                                              : AMDGPU_LD_FAILED;
}

static void add_args(Task *task, void *arg) {
    const Call *call = arg;
    args_parse(task, &call->ld->parser, call->count, call->args);
}

amdgpu_ld_status amdgpu_ld_add_args(amdgpu_ld *ld, size_t count, const char *const *args) {
    return handle_run(ld, add_args, &(Call){ld, count, args});
}

static void add_input(Task *task, void *arg) {
    const Call *call = arg;
    args_add_input(task, &call->ld->parser, call->kind, call->name, call->bytes);
    Config *config = &call->ld->config;
    config->inputs.items[config->inputs.count - 1].prepared = call->prepared;
}

amdgpu_ld_status amdgpu_ld_add_path(amdgpu_ld *ld, const char *path) {
    return handle_run(ld, add_input, &(Call){ld, .kind = INPUT_PATH, .name = path});
}

amdgpu_ld_status amdgpu_ld_add_memory(amdgpu_ld *ld, const char *name, const void *data,
                                      size_t size) {
    return handle_run(ld, add_input,
                      &(Call){ld, .kind = INPUT_MEMORY, .name = name ? name : "<memory>",
                              .bytes = {size ? data : "", size}});
}

static void reject_null_input(Task *task, void *arg) {
    (void)arg;
    diag_error(task, MSG_USAGE,
               "amdgpu_ld_add_prepared: the input is null; did preparing it fail?");
}

amdgpu_ld_status amdgpu_ld_add_prepared(amdgpu_ld *ld, const amdgpu_ld_input *input) {
    if (!input)
        return handle_run(ld, reject_null_input, NULL);
    const Prepared *prepared = input->prepared;
    return handle_run(ld, add_input,
                      &(Call){ld, .kind = INPUT_MEMORY, .name = prepared->name,
                              .bytes = prepared->bytes, .prepared = prepared});
}

// Returns true if that was all that the arguments asked for.
static bool answer_questions(Task *task, const Config *config) {
    if (config->show_help)
        diag_text(task, MSG_HELP, options_help(task));
    if (config->show_version || config->version_only) {
        Buffer text = {0};
        buffer_add_text(task, &text,
                        "amdgpu-ld " AMDGPU_LD_VERSION " (compatible with GNU linkers)\n");
        diag_text(task, MSG_VERSION, text);
    }
    return config->show_help || config->version_only ||
           (config->show_version && !config->inputs.count);
}

static void link_now(Task *task, void *arg) {
    Call *call = arg;
    amdgpu_ld *ld = call->ld;
    Config *config = &ld->config;
    ld->has_linked = true;
    if (answer_questions(task, config))
        return;
    args_finish(task, &ld->parser);
    if (!sink_deliver(&ld->sink, task))
        return;
    ld->job.threads = (unsigned)min_u64(max_u64(config->threads, 1), MAX_THREADS);
    ld->job.always_parallel = config->always_parallel;

    Link *link = ld->link = NEW(task, Link);
    link->config = config;
    link->script.sysroot = config->sysroot;
    link->lto = ld->lto;
    link->to_memory = call->to_memory;
    if (!run_passes(task, link, &ld->sink))
        task_unwind(task);
}

static amdgpu_ld_status run_link(Call *call) {
    amdgpu_ld_status status = handle_run(call->ld, link_now, call);
    if (call->ld) {
        parallel_stop(&call->ld->job);
        job_clean_up(&call->ld->job);
    }
    return status;
}

amdgpu_ld_status amdgpu_ld_link(amdgpu_ld *ld) {
    return run_link(&(Call){ld});
}

amdgpu_ld_status amdgpu_ld_link_to_memory(amdgpu_ld *ld, const void **image, size_t *size) {
    Call call = {ld, .to_memory = true};
    amdgpu_ld_status status = run_link(&call);
    bool has_image = status == AMDGPU_LD_OK && ld->link && ld->link->image;
    *image = has_image ? ld->link->image : NULL;
    *size = has_image ? ld->link->layout.file_size : 0;
    return status;
}
