// Loads the LLVM library that suits the bitcode, and carries its messages to the linker's own.
#include "lto/host.h"

#include "cli/command.h"
#include "lto/peek.h"
#include "lto/search.h"
#include "lto/target.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static struct {
    amdgpu_ld *ld;
    ChildState *shared;
    LtoSession session;
    const LtoBackend *backend;
    const Processor *processor; // Null if nothing names one that is known.
    const InputFile *subject;
    pthread_mutex_t lock; // Lends the link's task to one callback at a time.
} host = {.lock = PTHREAD_MUTEX_INITIALIZER};

void lto_host_give_up(void) {
    host.shared->is_in_llvm = false;
    _exit(1);
}

void lto_host_call_back(TaskFn *fn, void *arg) {
    amdgpu_ld *ld = host.ld;
    pthread_mutex_lock(&host.lock);
    bool finished = task_run(&ld->task, fn, arg);
    sink_deliver(&ld->sink, &ld->task);
    if (ld->job.out_of_memory)
        command_error("out of memory");
    if (!finished)
        lto_host_give_up();
    pthread_mutex_unlock(&host.lock);
}

void lto_host_set_subject(const InputFile *file) {
    host.subject = file;
}

static void record_message(Task *task, void *arg) {
    const amdgpu_ld_message *message = arg;
    const char *text = message->text;
    if (message->level == AMDGPU_LD_TEXT) {
        fprintf(stderr, "%s\n", text);
        return;
    }
    size_t size = strcspn(text, "\n");
    bool is_error = message->level == AMDGPU_LD_ERROR;
    (is_error ? diag_error
              : diag_warn)(task, is_error ? MSG_LTO_FAILED : MSG_LTO_WARNING, "%s: %.*s",
                           host.subject ? file_label(task, host.subject) : "LTO", (int)size, text);
    while (*(text += size + strspn(text + size, "\n"))) {
        size = strcspn(text, "\n");
        diag_note(task, "%.*s", (int)size, text);
    }
    if (is_error && host.subject)
        diag_note(task, "it was made by %s and read with %s",
                  peek_producer(task, host.subject).label, host.session.path);
}

void lto_host_say(amdgpu_ld_level level, const char *text) {
    lto_host_call_back(record_message, &(amdgpu_ld_message){level, .text = text});
}

void *lto_host_function(Task *task, const char *name) {
    void *function = dlsym(host.session.library, name);
    if (!function)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "%s lacks the function %s", host.session.path, name);
    return function;
}

static TextVec options_for(Task *task, const Link *link, FileVec files) {
    TextVec options = {0};
    VEC_PUSH(task, options, text_printf(task, "jobs=%u", link->config->threads));
    host.processor = lto_target_choose(task, link, files, &options);
    VEC_EACH (option, link->config->lto_options)
        VEC_PUSH(task, options, *option);
    return options;
}

// LLVM 15 and older cannot be asked, but name both versions themselves when they fail.
static void check_version(Task *task, Producer newest) {
    void (*get_version)(unsigned *, unsigned *, unsigned *) =
        dlsym(host.session.library, "LLVMGetVersion");
    unsigned major = 0, minor = 0, patch = 0;
    if (get_version)
        get_version(&major, &minor, &patch);
    if (!major || major >= newest.major)
        return;
    diag_error(task, MSG_LTO_UNAVAILABLE, "%s was made by %s, but %s is the older LLVM %u.%u.%u",
               file_label(task, newest.file), newest.label, host.session.path, major, minor, patch);
    lto_search_advise(task, newest);
    task_unwind(task);
}

static const LtoBackend *load_library(Task *task, LtoSession *session) {
    static const LtoBackend *const backends[] = {&lto_plugin_backend, &lto_library_backend};
    // Without a slash, dlopen would search for it.
    session->library =
        dlopen(text_printf(task, "%s%s", strchr(session->path, '/') ? "" : "./", session->path),
               RTLD_LAZY);
    if (!session->library)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot load the LTO plugin: %s", dlerror());
    for (size_t i = 0; i < COUNT(backends); i++)
        if (dlsym(session->library, backends[i]->entry))
            return backends[i];
    diag_fail(task, MSG_LTO_UNAVAILABLE, "%s is neither a linker plugin nor libLTO", session->path);
}

static void read_bitcode(Task *task, Link *link, FileVec files) {
    Producer newest = peek_producer(task, files.items[0]);
    VEC_EACH (file, files) {
        Producer producer = peek_producer(task, *file);
        newest = producer.major > newest.major ? producer : newest;
    }
    host.session = (LtoSession){link, files, options_for(task, link, files),
                                lto_search(task, link->config, newest, host.shared->caller)};
    snprintf(host.shared->library, sizeof host.shared->library, "%s", host.session.path);
    host.backend = load_library(task, &host.session);
    check_version(task, newest);
    host.backend->read(task, &host.session);
}

// Runs a step during which a crash is LLVM's.
static void watch(Task *task, TaskFn *step, void *arg) {
    host.shared->is_in_llvm = true;
    bool finished = task_run(task, step, arg);
    host.shared->is_in_llvm = false;
    if (!finished || !sink_deliver(&host.ld->sink, task))
        task_unwind(task);
}

static void read_step(Task *task, void *arg) {
    const LtoSession *request = arg;
    read_bitcode(task, request->link, request->files);
}

static void compile_step(Task *task, void *arg) {
    VEC_EACH (file, host.session.files)
        if ((*file)->is_loaded)
            lto_target_check(task, *file, host.processor);
    if (task->error_count)
        task_unwind(task);
    *(ObjectImages *)arg = host.backend->compile(task, &host.session);
}

static void read_watched(Task *task, Link *link, FileVec files) {
    watch(task, read_step, &(LtoSession){link, files});
}

static ObjectImages compile_watched(Task *task, Link *link) {
    (void)link;
    ObjectImages images = {0};
    watch(task, compile_step, &images);
    return images;
}

void lto_host_attach(amdgpu_ld *ld, ChildState *shared) {
    static const struct LtoHost functions = {read_watched, compile_watched};
    host.ld = ld;
    host.shared = shared;
    ld->lto = &functions;
}
