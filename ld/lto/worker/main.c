// amdgpu-ld-lto: loads an LLVM library, and answers the requests of one link. See ../host.c for
// the other side, and ../channel.h for what they say.
#include "lto/worker/worker.h"

#include "base/outfile.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Worker worker;

static const Backend *const backends[BACKEND_COUNT] = {
    [BACKEND_PLUGIN] = &plugin_backend,
    [BACKEND_C_API] = &c_api_backend,
    [BACKEND_LIBLTO] = &liblto_backend,
};

static struct {
    const Backend *backend;
    TextVec options;
    const char *next_name, *liblto;
    StrMap module_names;
    const Module *subject;
    ObjectImages products;
    atomic_bool has_failed;
    pthread_mutex_t lock; // Keeps the frames of LLVM's threads apart.
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void answer(FrameKind kind, uint32_t number, Str bytes) {
    pthread_mutex_lock(&state.lock);
    channel_send(STDIN_FILENO, (Frame){kind, number, bytes});
    pthread_mutex_unlock(&state.lock);
}

static void send_messages(Task *task) {
    for (const Message *message = diag_take(task); message; message = message->next)
        answer(message->level == AMDGPU_LD_ERROR ? FRAME_ERROR : FRAME_WARNING, message->id,
               str_of(message->text.items));
}

void worker_give_up(void) {
    scratch_folder_remove();
    _exit(1);
}

void worker_set_subject(const Module *module) {
    state.subject = module;
}

void worker_say(amdgpu_ld_level level, const char *text) {
    if (level == AMDGPU_LD_TEXT) {
        fprintf(stderr, "%s\n", text);
        return;
    }
    char *line = NULL;
    if (asprintf(&line, "%s: %s", state.subject ? state.subject->name : "LTO", text) < 0)
        line = NULL;
    bool is_error = level == AMDGPU_LD_ERROR;
    if (is_error)
        state.has_failed = true;
    answer(is_error ? FRAME_ERROR : FRAME_WARNING, is_error ? MSG_LTO_FAILED : MSG_LTO_WARNING,
           str_of(line ? line : text));
    free(line);
}

void *worker_function(Task *task, const char *name) {
    void *function = dlsym(worker.library, name);
    if (!function)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "%s lacks the function %s", worker.path, name);
    return function;
}

static void open_library(Task *task, const char *path) {
    worker.path = path;
    // Without a slash, dlopen would search for it.
    worker.library = dlopen(strchr(path, '/') ? path : text_printf(task, "./%s", path), RTLD_LAZY);
    if (!worker.library)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot load the LTO plugin: %s", dlerror());
}

static void load_library(Task *task, const char *path) {
    open_library(task, path);
    void (*get_version)(unsigned *, unsigned *, unsigned *) =
        dlsym(worker.library, "LLVMGetVersion");
    unsigned major = 0, minor = 0, patch = 0;
    if (get_version)
        get_version(&major, &minor, &patch);
    answer(FRAME_DONE, major,
           major ? str_of(text_printf(task, "LLVM %u.%u.%u", major, minor, patch))
                 : STR("version unknown"));
}

// dlsym also finds the functions of the libLLVM that a plugin or a libLTO depends on.
static void start_backend(Task *task) {
    unsigned offered = 0;
    for (BackendKind kind = 0; kind < BACKEND_COUNT; kind++)
        offered |= dlsym(worker.library, backends[kind]->entry) ? 1U << kind : 0;
    if (!offered)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "%s is not a linker plugin, a libLLVM or a libLTO",
                  worker.path);
    BackendKind chosen =
        settings_read(task, state.options, offered | (state.liblto ? 1U << BACKEND_LIBLTO : 0));
    if (!(offered & 1U << chosen))
        open_library(task, state.liblto);
    state.backend = backends[chosen];
    state.backend->start(task);
    send_messages(task);
    answer(FRAME_DONE, 0, str_of(state.backend->label));
}

static void read_module(Task *task, Str bytes) {
    Module *module = NEW(task, Module);
    *module = (Module){state.next_name, bytes};
    if (set_has(&state.module_names, module->name)) // ThinLTO tells modules apart by name.
        module->name = text_printf(task, "%s.%zu", module->name, worker.modules.count);
    set_add(task, &state.module_names, module->name);
    VEC_PUSH(task, worker.modules, module);

    worker_set_subject(module);
    state.backend->read(task, module);
    worker_set_subject(NULL);
    Buffer list = {0};
    VEC_EACH (symbol, module->symbols) {
        const char *comdat = symbol->comdat ? symbol->comdat : "";
        VEC_PUSH(task, list, (char)symbol->kind);
        VEC_PUSH(task, list, (char)symbol->visibility);
        buffer_add(task, &list, symbol->name, strlen(symbol->name) + 1);
        buffer_add(task, &list, comdat, strlen(comdat) + 1);
    }
    answer(FRAME_DONE, 0, buffer_str(&list));
}

void worker_add_product(Task *task, Str bytes) {
    VEC_PUSH(task, state.products, bytes);
}

// As PATH, PATH1, PATH2 and so on.
static void save_numbered(Task *task, const char *path) {
    for (size_t i = 0; i < state.products.count; i++)
        outfile_save(task, i && !text_equal(path, "-") ? text_printf(task, "%s%zu", path, i) : path,
                     state.products.items[i]);
}

// As OUTPUT.lto.SUFFIX, OUTPUT.lto.1.SUFFIX and so on.
static void save_beside_output(Task *task, const char *suffix) {
    for (size_t i = 0; i < state.products.count; i++)
        outfile_save(task,
                     i ? text_printf(task, "%s.lto.%zu.%s", worker.output, i, suffix)
                       : text_printf(task, "%s.lto.%s", worker.output, suffix),
                     state.products.items[i]);
}

static void deliver_products(Task *task, void *arg) {
    (void)arg;
    const Settings *settings = &worker.settings;
    if (settings->product == PRODUCT_ASSEMBLY && !text_equal(worker.output, "-") &&
        !text_after(worker.output, "/dev/"))
        save_beside_output(task, "s");
    if (settings->product != PRODUCT_OBJECTS) {
        save_numbered(task, worker.output);
        return;
    }
    if (settings->object_path)
        save_numbered(task, settings->object_path);
    if (settings->saved_stages & 1U << STAGE_PRELINK)
        save_beside_output(task, "o");
    VEC_EACH (object, state.products)
        answer(FRAME_OBJECT, 0, *object);
}

static _Noreturn void fail(Task *task) {
    send_messages(task);
    if (task->job->out_of_memory)
        answer(FRAME_ERROR, MSG_OUT_OF_MEMORY, STR("out of memory while compiling bitcode"));
    job_clean_up(task->job);
    worker_give_up();
}

void worker_finish(Task *task) {
    if (state.has_failed || !task_run(task, deliver_products, NULL))
        fail(task);
    scratch_folder_remove();
    fflush(NULL);
    send_messages(task);
    // Without objects there is nothing to link: an option has asked for something else.
    answer(FRAME_DONE,
           worker.settings.product != PRODUCT_OBJECTS || worker.settings.makes_no_objects, STR(""));
    _exit(0);
}

static void take_resolutions(Task *task, const Frame *frame) {
    Module *module = worker.modules.items[frame->number];
    module->resolutions = (const Resolution *)frame->bytes.data;
    VEC_PUSH(task, worker.loaded, module);
}

static void serve(Task *task, void *arg) {
    (void)arg;
    for (Frame frame; channel_receive(task, STDIN_FILENO, &frame);) {
        switch (frame.kind) {
        case FRAME_OPTION:
            VEC_PUSH(task, state.options, frame.bytes.data);
            break;
        case FRAME_OUTPUT:
            worker.output = frame.bytes.data;
            worker.output_kind = frame.number;
            break;
        case FRAME_LIBLTO:
            state.liblto = frame.bytes.data;
            break;
        case FRAME_FILE_NAME:
            state.next_name = frame.bytes.data;
            break;
        case FRAME_RESOLUTIONS:
            take_resolutions(task, &frame);
            break;
        case FRAME_SECTION:
            set_add(task, &worker.walked_sections, frame.bytes.data);
            break;
        case FRAME_LOAD:
            load_library(task, frame.bytes.data);
            break;
        case FRAME_START:
            start_backend(task);
            break;
        case FRAME_READ:
            read_module(task, frame.bytes);
            break;
        case FRAME_COMPILE:
            state.backend->compile(task);
            worker_finish(task);
        default:
            return;
        }
    }
}

// Compiling can take hours, and must stop at once if the link has failed or was killed.
static void *watch_link(void *arg) {
    (void)arg;
    while (poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP}, 1, -1) < 0 && errno == EINTR) {
    }
    _exit(1);
}

int main(int argc, char **argv) {
    static Job job;
    static Task task;
    job_start(&job, &task, NULL);
    if (argc == 2 && text_equal(argv[1], WORKER_ARGUMENT)) {
        pthread_t watcher;
        pthread_create(&watcher, NULL, watch_link, NULL);
        task_run(&task, serve, NULL);
        fail(&task);
    }
    // Run by hand, it is another name for the linker.
    char path[PATH_MAX];
    if (program_beside(path, "amdgpu-ld"))
        execv(path, argv);
    perror("amdgpu-ld-lto: cannot run amdgpu-ld");
    return 1;
}
