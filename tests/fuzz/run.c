// Runs a case in memory, and checks what must hold for any input.
#include "case.h"

#include "as/assemble.h"
#include "base/diag.h"
#include "base/hash.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

// A hang is measured in CPU time, so that a busy machine does not look like one.
enum { MEMORY_CAP = 32 << 20, SECONDS_FOR_A_HANG = 20 };

typedef struct {
    bool variant, ran_out;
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
    if (size > MEMORY_CAP - host->allocated) {
        host->ran_out = true;
        return NULL;
    }
    host->allocated += size;
    host->live_blocks++;
    void *block = malloc(size);
    return host->variant ? memset(block, 0x5a, size) : block;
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

static bool finish_link(Host *host, amdgpu_ld *ld) {
    if (host->variant)
        amdgpu_ld_add_args(ld, 2, (const char *[]){"--threads=2", "--always-parallel"});
    const void *image;
    size_t size;
    amdgpu_ld_status status = amdgpu_ld_link_to_memory(ld, &image, &size);
    require(status == AMDGPU_LD_OK || !image, "a failed link has no output");
    require(status != AMDGPU_LD_OK || !host->errors, "an error fails the link");
    require(status != AMDGPU_LD_FAILED || host->errors, "a failed link says why");
    require(status != AMDGPU_LD_NO_MEMORY || host->ran_out, "NO_MEMORY means that there was none");
    digest(host, image, size);
    amdgpu_ld_free(ld);
    return status == AMDGPU_LD_OK;
}

static amdgpu_ld *start_link(Host *host) {
    amdgpu_ld_hooks hooks = hooks_of(host);
    return amdgpu_ld_new(&hooks);
}

static bool run_linker(Host *host, Str arguments) {
    amdgpu_ld *ld = start_link(host);
    for (Str previous = {0}; arguments.size;) {
        Str line = take_line(&arguments);
        char *argument = strndup(line.data, line.size);
        Str file = files_find(argument);
        if (file.size && memchr(file.data, 0, file.size) && !str_equal(previous, STR("-o")))
            amdgpu_ld_add_memory(ld, argument, file.data, file.size);
        else
            amdgpu_ld_add_args(ld, 1, (const char *[]){argument});
        free(argument);
        previous = line;
    }
    return finish_link(host, ld);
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
        receive(host, &(amdgpu_ld_message){message->level, message->id, message->text.items});
    require(host->ran_out || assembly.succeeded == !host->errors, "an object, or else an error");
    if (assembly.succeeded) {
        digest(host, assembly.object.data, assembly.object.size);
        amdgpu_ld *ld = start_link(host);
        amdgpu_ld_add_args(ld, 1, (const char *[]){"-shared"});
        amdgpu_ld_add_memory(ld, "a.o", assembly.object.data, assembly.object.size);
        finish_link(host, ld);
    }
    job_finish(&job);
    return assembly.succeeded;
}

static void report_hang(int number) {
    (void)number;
    abort();
}

static void set_watchdog(int seconds) {
    signal(SIGVTALRM, report_hang);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {seconds}}, NULL);
}

Outcome case_run(Str bytes, bool variant) {
    // Each file gets a block of its own, so that a sanitizer sees a read past its end.
    Case test = case_parse(bytes);
    for (Part *part = test.parts + 1; part < test.parts + test.count; part++)
        part->bytes.data = memcpy(malloc(part->bytes.size), part->bytes.data, part->bytes.size);
    files_serve(&test);
    set_watchdog(SECONDS_FOR_A_HANG);

    Host host = {variant};
    Str arguments = test.parts[0].bytes;
    take_line(&arguments);
    bool succeeded = case_is_assembly(&test) && test.count > 1
                         ? run_assembler(&host, arguments, test.parts[1].bytes)
                         : run_linker(&host, arguments);
    require(host.live_blocks == 0, "all memory is given back");

    set_watchdog(0);
    for (size_t i = 1; i < test.count; i++)
        free((char *)test.parts[i].bytes.data);
    return (Outcome){succeeded, host.ran_out ? 0 : host.digest};
}
