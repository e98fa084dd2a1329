// The host for LLVM. LLVM's callbacks carry no context and it can be started only once, so there is
// one host in a process, in globals.
#pragma once

#include "driver/handle.h"
#include "input/bitcode.h"

#include <limits.h>
#include <sys/types.h>

// Shared with the parent process, which names the culprit after a crash.
typedef struct {
    pid_t caller; // The program that ran the linker.
    bool is_in_llvm;
    char library[PATH_MAX];
} ChildState;

void lto_host_attach(amdgpu_ld *ld, ChildState *shared);

// What a way of driving LLVM has to work with.
typedef struct {
    Link *link;
    FileVec files; // Every bitcode input.
    TextVec options;
    const char *path;
    void *library;
} LtoSession;

typedef struct {
    const char *entry; // The function by which its library is known.
    void (*read)(Task *task, const LtoSession *session);
    ObjectImages (*compile)(Task *task, const LtoSession *session);
} LtoBackend;

extern const LtoBackend lto_plugin_backend, lto_library_backend;

// Fails if the library lacks it.
void *lto_host_function(Task *task, const char *name);

// For callbacks, on any of LLVM's threads. `fn` may allocate; if it fails, the process ends.
void lto_host_call_back(TaskFn *fn, void *arg);
void lto_host_say(amdgpu_ld_level level, const char *text);
// LLVM cannot go on after its own fatal error, or be unwound through.
_Noreturn void lto_host_give_up(void);

// The file that LLVM is reading, for its messages; null at other times.
void lto_host_set_subject(const InputFile *file);
