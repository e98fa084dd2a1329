// The link's side of link-time optimisation: it starts a worker, and has it read and compile.
//
// LLVM keeps its options in globals, can be started only once, and may exit or crash at any point.
// So each link that meets bitcode gets a process of its own to hold LLVM: amdgpu-ld-lto, whose
// code is in worker/. That also lets the command stay statically linked, and lets the links for
// several targets run side by side. A link without bitcode starts nothing.
#include "lto/host.h"

#include "base/diag.h"
#include "lto/channel.h"
#include "lto/search.h"
#include "lto/target.h"
#include "symbols/reserved.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char worker_program[] = "amdgpu-ld-lto";

// The options whose value is a file that LLVM writes. Each target needs a file of its own.
static const char *const output_options[] = {
    "obj-path=", "opt-remarks-filename=", "stats-file=", "time-trace="};

typedef struct LtoSession {
    pid_t worker; // 0 when none is running.
    int channel;
    const char *library;
    const Processor *processor; // Null if nothing names one that is known.
    const InputFile *subject;   // The file that the worker is reading, if any.
    uint32_t file_count;
    ObjectImages objects;
} LtoSession;

// Returns the worker's wait status. It ends as soon as our half of the channel is closed, and its
// half stays open until its temporary files are gone.
static int stop_worker(LtoSession *session) {
    char rest[512];
    shutdown(session->channel, SHUT_WR);
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);)
        count = read(session->channel, rest, sizeof rest);
    close(session->channel);
    int status = 0;
    while (waitpid(session->worker, &status, 0) < 0 && errno == EINTR) {
    }
    session->worker = 0;
    return status;
}

static void end_session(void *state) {
    LtoSession *session = state;
    if (session->worker)
        stop_worker(session);
}

static void start_worker(Task *task, LtoSession *session) {
    char *path = RAW_ARRAY(task, char, PATH_MAX);
    bool is_found = program_beside(path, worker_program);
    int ends[2];
    if (!is_found || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot run %s, which compiles bitcode: %s%s",
                  worker_program, is_found ? "" : "/proc/self/exe: ", diag_strerror(task, errno));
    char *const arguments[] = {path, WORKER_ARGUMENT, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    if (!error)
        error = posix_spawn(&session->worker, path, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    session->channel = ends[0];
    if (!error)
        return;
    session->worker = 0;
    close(ends[0]);
    diag_fail(task, MSG_LTO_UNAVAILABLE, "cannot run %s, which compiles bitcode: %s", path,
              diag_strerror(task, error));
}

// A worker that has gone shows when its answer is due.
static void tell(const LtoSession *session, FrameKind kind, uint32_t number, Str bytes) {
    channel_send(session->channel, (Frame){kind, number, bytes});
}

static void record_message(Task *task, const LtoSession *session, const Frame *frame) {
    const char *text = frame->bytes.data;
    size_t size = strcspn(text, "\n");
    bool is_error = frame->kind == FRAME_ERROR;
    (is_error ? diag_error : diag_warn)(task, frame->number, "%.*s", (int)size, text);
    while (*(text += size + strspn(text + size, "\n"))) {
        text = text_after(text, ">>> ") ? text_after(text, ">>> ") : text;
        size = strcspn(text, "\n");
        diag_note(task, "%.*s", (int)size, text);
    }
    if (is_error && session->subject)
        diag_note(task, "it was made by %s and read with %s",
                  peek_producer(task, session->subject).label, session->library);
}

static _Noreturn void report_lost_worker(Task *task, LtoSession *session, bool has_said_why) {
    int status = stop_worker(session);
    if (WIFSIGNALED(status))
        diag_error(task, MSG_LTO_FAILED, "%s crashed: %s", session->library,
                   strsignal(WTERMSIG(status)));
    else if (!has_said_why)
        diag_error(task, MSG_LTO_FAILED, "%s gave up with status %d", session->library,
                   WEXITSTATUS(status));
    task_unwind(task);
}

// Sends a request, takes in the messages and objects that come back, and returns the last frame.
static Frame ask(Task *task, LtoSession *session, FrameKind request, Str bytes) {
    tell(session, request, 0, bytes);
    bool has_failed = false;
    for (Frame frame; channel_receive(task, session->channel, &frame);) {
        if (frame.kind == FRAME_DONE && has_failed)
            task_unwind(task);
        if (frame.kind == FRAME_DONE)
            return frame;
        if (frame.kind == FRAME_OBJECT)
            VEC_PUSH(task, session->objects, frame.bytes);
        else
            record_message(task, session, &frame);
        has_failed |= frame.kind == FRAME_ERROR;
    }
    report_lost_worker(task, session, has_failed);
}

static const char *option_for_target(Task *task, const Config *config, const char *option) {
    for (size_t i = 0; i < COUNT(output_options); i++) {
        const char *path = text_after(option, output_options[i]);
        if (path)
            return text_printf(task, "%s%s", output_options[i],
                               path_for_target(task, config, path));
    }
    return option;
}

static void tell_settings(Task *task, const Link *link, LtoSession *session,
                          const InputFile *first) {
    const Config *config = link->config;
    TextVec options = {0};
    VEC_PUSH(task, options, text_printf(task, "jobs=%u", config->threads ? config->threads : 1));
    session->processor = lto_target_choose(task, link, first, &options);
    VEC_EACH (option, config->lto_options)
        VEC_PUSH(task, options, option_for_target(task, config, *option));
    VEC_EACH (option, options)
        tell(session, FRAME_OPTION, 0, str_of(*option));
    OutputKind kind = config->relocatable ? OUTPUT_RELOCATABLE
                      : config->shared    ? OUTPUT_SHARED
                      : config->pie       ? OUTPUT_PIE
                                          : OUTPUT_EXECUTABLE;
    tell(session, FRAME_OUTPUT, kind, str_of(path_for_target(task, config, link->output_path)));
}

// One LLVM must read every file, including the members that are not needed yet.
static Producer newest_producer(Task *task, const Link *link, const InputFile *first) {
    Producer newest = peek_producer(task, first);
    VEC_EACH (input, link->inputs) {
        Producer producer =
            input->file->kind == FILE_BITCODE ? peek_producer(task, input->file) : newest;
        newest = producer.major > newest.major ? producer : newest;
    }
    return newest;
}

static void start_session(Task *task, Link *link, const InputFile *first) {
    const Config *config = link->config;
    if (config->offload_target && bitcode_option(config, "thinlto-index-only"))
        diag_fail(task, MSG_CONFLICTING_OPTIONS,
                  "--thinlto-index-only and --offload-arch may not be used together");
    Producer newest = newest_producer(task, link, first);
    FoundLlvm llvm = lto_search(task, config, newest);
    LtoSession *session = link->lto_session = task_defer(task, end_session, sizeof *session);
    session->library = llvm.library;
    start_worker(task, session);

    // LLVM 15 and older cannot be asked, but name both versions themselves when they fail.
    Frame version = ask(task, session, FRAME_LOAD, str_of(llvm.library));
    if (version.number && version.number < newest.major) {
        diag_error(task, MSG_LTO_UNAVAILABLE, "%s was made by %s, but %s is the older %s",
                   file_label(task, newest.file), newest.label, llvm.library, version.bytes.data);
        lto_search_advise(task, newest);
        task_unwind(task);
    }
    tell_settings(task, link, session, first);
    if (llvm.liblto)
        tell(session, FRAME_LIBLTO, 0, str_of(llvm.liblto));
    Frame backend = ask(task, session, FRAME_START, STR(""));
    if (!config->verbose)
        return;
    Buffer line = {0};
    buffer_add_printable(
        task, &line,
        str_of(text_printf(task, "compiling bitcode for %s with %s: %s, through %s, %s",
                           session->processor ? session->processor->name : "no known processor",
                           llvm.library, version.bytes.data, backend.bytes.data, llvm.reason)));
    fprintf(stderr, "amdgpu-ld: %s\n", buffer_text(task, &line));
}

static void read_file(Task *task, Link *link, InputFile *file) {
    if (!link->lto_session)
        start_session(task, link, file);
    LtoSession *session = link->lto_session;
    Bitcode *bitcode = file->bitcode;
    bitcode->number = session->file_count++;

    // ThinLTO writes a module's index and intermediate files beside the file of this name.
    const char *name = file->name == file->path ? file->name : file_label(task, file);
    if (bitcode_option(link->config, "save-temps"))
        name = path_for_target(task, link->config, name);
    tell(session, FRAME_FILE_NAME, 0, str_of(name));
    session->subject = file;
    Str symbols = ask(task, session, FRAME_READ, file->bytes).bytes;
    session->subject = NULL;
    for (const char *at = symbols.data; at < symbols.data + symbols.size;) {
        const char *comdat = at + 2 + strlen(at + 2) + 1;
        VEC_PUSH(task, bitcode->symbols,
                 (BitcodeSymbol){at + 2, *comdat ? comdat : NULL, (uint8_t)at[0], (uint8_t)at[1]});
        at = comdat + strlen(comdat) + 1;
    }
}

// Code that walks from __start_X to __stop_X uses all that is in section X, without naming it.
static void tell_walked_sections(const LtoSession *session, const InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        const Symbol *symbol = file_own_global(file, i);
        const char *section =
            symbol && !symbol_is_defined(symbol) ? reserved_bounded_section(symbol->name) : NULL;
        if (section)
            tell(session, FRAME_SECTION, 0, str_of(section));
    }
}

static ObjectImages compile_files(Task *task, Link *link, FileVec files) {
    LtoSession *session = link->lto_session;
    VEC_EACH (file, files)
        lto_target_check(task, link->config, *file, session->processor);
    if (task->error_count)
        task_unwind(task);

    tell_walked_sections(session, link->internal);
    VEC_EACH (file, link->objects)
        tell_walked_sections(session, *file);
    VEC_EACH (file, files) {
        const Bitcode *bitcode = (*file)->bitcode;
        tell_walked_sections(session, *file);
        tell(
            session, FRAME_RESOLUTIONS, bitcode->number,
            (Str){(const char *)bitcode->resolutions, bitcode->symbols.count * sizeof(Resolution)});
    }
    link->is_finished = ask(task, session, FRAME_COMPILE, STR("")).number;
    stop_worker(session);
    return session->objects;
}

const struct LtoHost lto_host = {read_file, compile_files};
