// The public functions that make and free a prepared input.
#include "driver/handle.h"
#include "input/prepared.h"

// A prepared input is a handle that never links: its arenas hold the file and the index.
typedef struct {
    const char *name;
    Str bytes; // Null if `name` is a path to read.
    amdgpu_ld_input *input;
    amdgpu_ld *owner;
} Preparation;

static void prepare(Task *task, void *arg) {
    Preparation *call = arg;
    const char *name = arena_copy(task, str_of(call->name));
    Str bytes = call->bytes.data ? (Str){arena_copy(task, call->bytes), call->bytes.size}
                                 : file_read(task, name);
    amdgpu_ld_input *input = NEW(task, amdgpu_ld_input);
    *input = (amdgpu_ld_input){call->owner, prepared_make(task, name, bytes)};
    call->input = input;
}

static amdgpu_ld_status run_preparation(const amdgpu_ld_hooks *hooks, Preparation call,
                                        amdgpu_ld_input **input) {
    call.owner = amdgpu_ld_new(hooks);
    amdgpu_ld_status status = handle_run(call.owner, prepare, &call);
    *input = status == AMDGPU_LD_OK ? call.input : NULL;
    if (!*input)
        amdgpu_ld_free(call.owner);
    return status;
}

amdgpu_ld_status amdgpu_ld_prepare_path(const amdgpu_ld_hooks *hooks, const char *path,
                                        amdgpu_ld_input **input) {
    return run_preparation(hooks, (Preparation){path}, input);
}

amdgpu_ld_status amdgpu_ld_prepare_memory(const amdgpu_ld_hooks *hooks, const char *name,
                                          const void *data, size_t size, amdgpu_ld_input **input) {
    return run_preparation(hooks, (Preparation){name ? name : "<memory>", {size ? data : "", size}},
                           input);
}

void amdgpu_ld_input_free(amdgpu_ld_input *input) {
    if (input)
        amdgpu_ld_free(input->owner);
}
