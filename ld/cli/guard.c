// Turns a fault on a mapped input that has changed into an error. Reading past the end of a file
// that was cut short raises SIGBUS, and offsets that change after they were checked can lead
// anywhere. Any other fault still ends the process in the usual way.
#include "cli/guard.h"

#include "base/buffer.h"
#include "base/file.h"

#include <signal.h>
#include <stdlib.h>

static Job *guarded_job;
static const char *program_name;

static void print(Str text) {
    system_write(system_stream(SYSTEM_STDERR), SYSTEM_IN_ORDER, text.data, text.size);
}

static void on_fault(int number) {
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    const char *path = file_find_changed(guarded_job);
    if (!path) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    while (atomic_flag_test_and_set(&is_reported))
        continue; // Another thread is about to end the process.
    print(str_of(program_name));
    print(STR(": error: "));
    print((Str){path, printable_prefix(str_of(path))});
    print(STR(FILE_CHANGED_TEXT "\n"));
    _Exit(1);
}

void guard_mapped_files(Job *job, const char *program) {
    guarded_job = job;
    program_name = program;
    system_catch_faults(on_fault);
    job->may_map_files = true;
}
