// Runs a case in memory, and checks what must hold for any input.
#include "case.h"

#include "as/assemble.h"
#include "base/demangle.h"
#include "base/diag.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "inspect/inspect.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

// A hang is measured in CPU time, so that a busy machine does not look like one.
enum { MEMORY_CAP = 32 << 20, SECONDS_FOR_A_HANG = 20 };

typedef struct {
    Conditions conditions;
    bool ran_out, was_refused;
    size_t allocated, live_blocks, errors;
    uint64_t digest;
} Host;

static void require(bool holds, const char *promise) {
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

static void *allocate(void *user, size_t size) {
    Host *host = user;
    if (host->conditions.refuses_memory && host->conditions.refuses_memory()) {
        host->was_refused = true;
        return NULL;
    }
    if (size > MEMORY_CAP - host->allocated) {
        host->ran_out = true;
        return NULL;
    }
    host->allocated += size;
    host->live_blocks++;
    void *block = malloc(size);
    return host->conditions.is_variant ? memset(block, 0x5a, size) : block;
}

static void release(void *user, void *block) {
    ((Host *)user)->live_blocks--;
    free(block);
}

static void digest(Host *host, const void *data, size_t size) {
    host->digest = XXH3_64bits_withSeed(data, size, host->digest);
}

static void receive(void *user, const amdgpu_ld_message *message) {
    Host *host = user;
    host->errors += message->level == AMDGPU_LD_ERROR;
    require(!strpbrk(message->text, "\a\b\r\033\177"), "messages hold no terminal controls");
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%s: %s\n", message->id, message->text);
    // Reports that are printed may hold times.
    if (message->level != AMDGPU_LD_TEXT)
        digest(host, message->text, strlen(message->text));
}

static amdgpu_ld_hooks hooks_of(Host *host) {
    return (amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), host, receive, allocate, release};
}

// Forgets a run that was refused memory.
static void start_again(Host *host) {
    *host = (Host){host->conditions, .live_blocks = host->live_blocks};
}

// Binary files are given in memory, except under the option that has their code read apart.
static void add_arguments(amdgpu_ld *ld, Str arguments) {
    Str apart = STR("--always-defer-code");
    bool by_path = memmem(arguments.data, arguments.size, apart.data, apart.size);
    for (Str previous = {0}; arguments.size;) {
        Str line = take_line(&arguments);
        char *argument = strndup(line.data, line.size);
        Str file = files_find(argument);
        if (!by_path && file.size && memchr(file.data, 0, file.size) &&
            !str_equal(previous, STR("-o")))
            amdgpu_ld_add_memory(ld, argument, file.data, file.size);
        else
            amdgpu_ld_add_args(ld, 1, (const char *[]){argument});
        free(argument);
        previous = line;
    }
}

static bool link_once(Host *host, amdgpu_ld *ld, Str arguments, Str object) {
    if (host->conditions.is_variant)
        add_arguments(ld, STR("--threads=2\n--always-parallel"));
    add_arguments(ld, arguments);
    if (object.size)
        amdgpu_ld_add_memory(ld, "a.o", object.data, object.size);
    const void *image;
    size_t size;
    amdgpu_ld_status status = amdgpu_ld_link_to_memory(ld, &image, &size);
    require(status == AMDGPU_LD_OK || !image, "a failed link has no output");
    require(status != AMDGPU_LD_OK || !host->errors, "an error fails the link");
    require(status != AMDGPU_LD_FAILED || host->errors, "a failed link says why");
    require((status == AMDGPU_LD_NO_MEMORY) == (host->ran_out || host->was_refused),
            "the status is NO_MEMORY exactly if there was none");
    digest(host, image, size);
    return status == AMDGPU_LD_OK;
}

static bool run_linker(Host *host, Str arguments, Str object) {
    amdgpu_ld_hooks hooks = hooks_of(host);
    amdgpu_ld *ld = amdgpu_ld_new(&hooks);
    bool succeeded = link_once(host, ld, arguments, object);
    while (host->was_refused) {
        start_again(host);
        amdgpu_ld_reset(ld);
        ld = ld ? ld : amdgpu_ld_new(&hooks);
        succeeded = link_once(host, ld, arguments, object);
    }
    amdgpu_ld_free(ld);
    return succeeded;
}

static AsOptions assembler_options(Task *task, Str arguments) {
    AsOptions options = {0};
    while (arguments.size) {
        const char *argument = arena_copy(task, take_line(&arguments)), *value;
        if ((value = text_after(argument, "-mcpu=")))
            options.processor = value;
        else if ((value = text_after(argument, "-triple=")))
            options.triple = value;
        else if ((value = text_after(argument, "-mattr=")))
            VEC_PUSH(task, options.features, value);
    }
    return options;
}

typedef struct {
    Str arguments, text, object;
    bool succeeded;
} Assembly;

static void assemble(Task *task, void *arg) {
    Assembly *assembly = arg;
    AsOptions options = assembler_options(task, assembly->arguments);
    assembly->succeeded = as_assemble(task, &options, "a.s", assembly->text, &assembly->object);
}

// What assembles is linked too: text reaches corners of the linker that damaged bytes do not.
static bool run_assembler(Host *host, Str arguments, Str text) {
    Job job;
    Task task;
    amdgpu_ld_hooks hooks = hooks_of(host);
    job_start(&job, &task, &hooks);
    Assembly assembly = {arguments, text};
    task_run(&task, assemble, &assembly);
    for (const Message *message = diag_take(&task); message; message = message->next)
        receive(host, &(amdgpu_ld_message){message->level, message_name(message->id),
                                           message->text.items});
    if (host->was_refused) {
        require(!assembly.succeeded && job.out_of_memory,
                "the assembler knows when memory ran out");
        job_finish(&job);
        start_again(host);
        return run_assembler(host, arguments, text);
    }
    require(host->ran_out || assembly.succeeded == !host->errors, "an object, or else an error");
    if (assembly.succeeded) {
        digest(host, assembly.object.data, assembly.object.size);
        uint64_t before = host->digest;
        host->digest = 0;
        run_linker(host, STR("-shared"), assembly.object);
        host->digest ^= before;
    }
    job_finish(&job);
    return assembly.succeeded;
}

typedef struct {
    Host *host;
    Str file;
} Inspected;

static void inspect(Task *task, void *arg) {
    const Inspected *it = arg;
    InspectOptions options = {
        .check = true, .with_arguments = true, .with_linkers = true, .extract_to = "folder"};
    InputSpec input = {INPUT_MEMORY, .name = "file", .bytes = it->file};
    FindingVec findings = inspect_inputs(task, &options, &input, 1);
    Printer printer = {task};
    VEC_EACH (finding, findings) {
        const ObjectFigures *object = finding->figures;
        if (object) {
            report_print_table(&printer, object->kernels, object->kernel_count);
            report_print_objects(&printer, &(ObjectFiguresVec){&object, 1}, true);
        }
    }
    receive(it->host,
            &(amdgpu_ld_message){AMDGPU_LD_WARNING, "", buffer_text(task, &printer.text)});
}

static bool run_inspector(Host *host, Str file) {
    Job job;
    Task task;
    amdgpu_ld_hooks hooks = hooks_of(host);
    job_start(&job, &task, &hooks);
    job.always_parallel = host->conditions.is_variant;
    job.threads = 1 + host->conditions.is_variant;
    task_run(&task, inspect, &(Inspected){host, file});
    for (const Message *message = diag_take(&task); message; message = message->next)
        receive(host, &(amdgpu_ld_message){message->level, message_name(message->id),
                                           message->text.items});
    require(job.out_of_memory == (host->ran_out || host->was_refused),
            "an inspection knows when memory ran out");
    parallel_stop(&job);
    job_finish(&job);
    if (!host->was_refused)
        return !host->errors;
    start_again(host);
    return run_inspector(host, file);
}

static bool run_demangler(Str text) {
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    char *name = strndup(text.data, text.size);
    const char *plain = demangle(&task, name);
    bool succeeded = plain && plain != name;
    free(name);
    job_finish(&job);
    return succeeded;
}

static void report_hang(int number) {
    (void)number;
    abort();
}

static void set_watchdog(int seconds) {
    signal(SIGVTALRM, report_hang);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {seconds}}, NULL);
}

Outcome case_run(Str bytes, Conditions conditions) {
    // Each file gets a block of its own, so that a sanitizer sees a read past its end.
    Case test = case_parse(bytes);
    for (Part *part = test.parts + 1; part < test.parts + test.count; part++)
        part->bytes.data = memcpy(malloc(part->bytes.size), part->bytes.data, part->bytes.size);
    files_serve(&test);
    set_watchdog(SECONDS_FOR_A_HANG);

    Host host = {conditions};
    Str arguments = test.parts[0].bytes;
    take_line(&arguments);
    Str file = test.count > 1 ? test.parts[1].bytes : STR("");
    bool succeeded = case_runs(&test, "amdgpu-as")        ? run_assembler(&host, arguments, file)
                     : case_runs(&test, "amdgpu-inspect") ? run_inspector(&host, file)
                     : case_runs(&test, "demangle")       ? run_demangler(file)
                                                          : run_linker(&host, arguments, (Str){0});
    require(host.live_blocks == 0, "all memory is given back");

    set_watchdog(0);
    for (size_t i = 1; i < test.count; i++)
        free((char *)test.parts[i].bytes.data);
    return (Outcome){succeeded, host.ran_out ? 0 : host.digest};
}
