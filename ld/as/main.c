// The command amdgpu-as, which takes llvm-mc's flags.
#include "as/assemble.h"
#include "base/diag.h"
#include "base/file.h"
#include "base/outfile.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: amdgpu-as [options] [FILE]\n"
    "Assembles FILE, or standard input, into an AMDGPU relocatable object.\n\n"
    "  -o FILE               Write the object to FILE (default: standard output)\n"
    "  -triple=TRIPLE        amdgcn-amd-amdhsa (default), amdgcn-amd-amdpal,\n"
    "                        amdgcn-mesa-mesa3d or amdgcn--\n"
    "  -mcpu=PROCESSOR       For example gfx1100\n"
    "  -mattr=+A,-B          xnack, sramecc, real-true16, wavefrontsize32,\n"
    "                        wavefrontsize64, cumode, tgsplit\n"
    "  -filetype=obj         The only kind of output\n"
    "  -I DIR                Search DIR for .include and .incbin\n"
    "  --defsym NAME=VALUE   Define a symbol\n"
    "  --amdhsa-code-object-version=N\n"
    "                        4, 5 or 6 (default)\n"
    "  --fatal-warnings      Treat warnings as errors\n"
    "  --no-warn             Show no warnings\n"
    "  --help, --version\n";

static const struct option long_options[] = {
    {"triple", required_argument, NULL, 't'},
    {"mcpu", required_argument, NULL, 'c'},
    {"mattr", required_argument, NULL, 'a'},
    {"filetype", required_argument, NULL, 'f'},
    {"defsym", required_argument, NULL, 'd'},
    {"amdhsa-code-object-version", required_argument, NULL, 'V'},
    {"fatal-warnings", no_argument, NULL, 'F'},
    {"no-warn", no_argument, NULL, 'W'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

typedef struct {
    int argc;
    char **argv;
    AsOptions options;
    const char *output;
    const char *answer; // To --help or --version.
} Command;

static unsigned parse_version(Task *task, const char *text) {
    char *end;
    unsigned long version = strtoul(text, &end, 10);
    if (*end || version == 0 || version > UINT8_MAX)
        diag_fail(task, MSG_BAD_OPTION, "'%s' is not a code object version", text);
    return (unsigned)version;
}

static void apply_option(Task *task, Command *command, int option) {
    AsOptions *options = &command->options;
    switch (option) {
    case 'o':
        command->output = optarg + (optarg[0] == '=');
        break;
    case 'I':
        VEC_PUSH(task, options->include_dirs, optarg + (optarg[0] == '='));
        break;
    case 't':
        options->triple = optarg;
        break;
    case 'c':
        options->processor = optarg;
        break;
    case 'a':
        VEC_PUSH(task, options->features, optarg);
        break;
    case 'd':
        VEC_PUSH(task, options->definitions, optarg);
        break;
    case 'V':
        options->code_object_version = parse_version(task, optarg);
        break;
    case 'F':
        options->fatal_warnings = true;
        break;
    case 'W':
        options->no_warnings = true;
        break;
    case 'h':
        command->answer = usage;
        break;
    case 'v':
        command->answer = "amdgpu-as " AMDGPU_LD_VERSION "\n";
        break;
    case 'f':
        if (!text_equal(optarg, "obj"))
            diag_fail(task, MSG_BAD_OPTION, "-filetype=%s is not supported; only obj is", optarg);
        break;
    }
}

// Returns the input's path.
static const char *parse_arguments(Task *task, Command *command) {
    const char *input = NULL;
    // The leading '-' keeps the arguments in order, so `at` is the one being read.
    for (int at = optind, option; (option = getopt_long_only(command->argc, command->argv,
                                                             "-:o:I:", long_options, NULL)) != -1;
         at = optind) {
        const char *argument = command->argv[at];
        if (option == ':')
            diag_fail(task, MSG_BAD_OPTION, "option '%s' needs a value", argument);
        // getopt would take "-output-asm-variant=1" for -o with a file name.
        if (option == '?' || (option == 'o' && argument[2] && argument[2] != '='))
            diag_fail(task, MSG_BAD_OPTION, "option '%s' is not supported; see --help", argument);
        if (option == 1 && input)
            diag_fail(task, MSG_BAD_OPTION, "two inputs: '%s' and '%s'", input, optarg);
        if (option == 1)
            input = optarg;
        else
            apply_option(task, command, option);
    }
    if (optind < command->argc)
        diag_fail(task, MSG_BAD_OPTION, "option '--' is not supported; see --help");
    return input ? input : "-";
}

static void run(Task *task, void *arg) {
    Command *command = arg;
    const char *input = parse_arguments(task, command);
    if (command->answer) {
        outfile_save(task, "-", str_of(command->answer));
        return;
    }
    bool piped = text_equal(input, "-");
    Str text = piped ? file_read_standard_input(task) : file_read(task, input), object;
    if (!as_assemble(task, &command->options, piped ? "<stdin>" : input, text, &object))
        task_unwind(task);
    if (text_equal(command->output, "-") && system_is_terminal(system_stream(SYSTEM_STDOUT)))
        diag_fail(task, MSG_BAD_OPTION, "an object is not for a terminal; name a file with -o");
    outfile_save(task, command->output, object);
}

int main(int argc, char **argv) {
    system_start_command(&argc, &argv);
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    bool done = task_run(&task, run, &(Command){argc, argv, .output = "-"});
    for (const Message *message = diag_take(&task); message; message = message->next)
        fprintf(stderr, "amdgpu-as: %s: %s\n",
                message->level == AMDGPU_LD_ERROR ? "error" : "warning", message->text.items);
    if (job.out_of_memory)
        fputs("amdgpu-as: error: out of memory\n", stderr);
    job_finish(&job);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
