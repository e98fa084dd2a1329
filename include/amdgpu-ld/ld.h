/* libamdgpu-ld: a re-entrant static linker for AMDGPU objects.
 *
 * Make a handle, give it arguments and inputs in command-line order, then link. The library keeps
 * no global state, and never exits, aborts or prints. */
#ifndef AMDGPU_LD_LD_H
#define AMDGPU_LD_LD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* One thread at a time per handle; any number of handles at once. */
typedef struct amdgpu_ld amdgpu_ld;

/* A failure is sticky until amdgpu_ld_reset, so it is enough to check the link itself. */
typedef enum {
    AMDGPU_LD_OK,
    AMDGPU_LD_FAILED,    /* The messages say why. */
    AMDGPU_LD_NO_MEMORY, /* The handle is usable again after a reset. */
    AMDGPU_LD_NEEDS_LTO  /* An input is LLVM bitcode, which only the command can compile. */
} amdgpu_ld_status;

typedef enum {
    AMDGPU_LD_ERROR,
    AMDGPU_LD_WARNING,
    AMDGPU_LD_TEXT /* Output that was asked for, such as --help or -M. Ends in a newline. */
} amdgpu_ld_level;

/* Valid during the callback. Later releases may add fields at the end. */
typedef struct {
    amdgpu_ld_level level;
    const char *id;   /* Stable, such as "undefined-symbol". */
    const char *text; /* For people; it may change between releases. */
} amdgpu_ld_message;

typedef struct {
    size_t size; /* sizeof this struct; fields beyond it, and null ones, take their defaults. */
    void *user;
    /* Called on the calling thread, in an order that does not depend on the thread count. */
    void (*message)(void *user, const amdgpu_ld_message *message);
    /* Large blocks, aligned as by malloc; never two calls at once. Set both or neither. */
    void *(*alloc)(void *user, size_t size);
    void (*release)(void *user, void *block);
} amdgpu_ld_hooks;

/* `hooks` may be null. Returns null when out of memory; every function accepts a null handle and
 * then reports AMDGPU_LD_NO_MEMORY. */
amdgpu_ld *amdgpu_ld_new(const amdgpu_ld_hooks *hooks);

/* Arguments as for ld.lld, without the program name. They are copied. */
amdgpu_ld_status amdgpu_ld_add_args(amdgpu_ld *ld, size_t count, const char *const *args);

/* An input file; the path is never taken for an option. */
amdgpu_ld_status amdgpu_ld_add_path(amdgpu_ld *ld, const char *path);

/* An input in memory, at any alignment. `data` is borrowed until the link returns and is never
 * written to. `name` stands for it in messages. */
amdgpu_ld_status amdgpu_ld_add_memory(amdgpu_ld *ld, const char *name, const void *data,
                                      size_t size);

/* An input that is read and indexed once for many links, such as a JIT's device library. It never
 * changes, so any number of handles and threads may use it at once. */
typedef struct amdgpu_ld_input amdgpu_ld_input;

/* Each copies the bytes, and sets *input to null on failure. `hooks` may be null; its `message` is
 * called only before these return, and its `release` at amdgpu_ld_input_free. */
amdgpu_ld_status amdgpu_ld_prepare_path(const amdgpu_ld_hooks *hooks, const char *path,
                                        amdgpu_ld_input **input);
amdgpu_ld_status amdgpu_ld_prepare_memory(const amdgpu_ld_hooks *hooks, const char *name,
                                          const void *data, size_t size, amdgpu_ld_input **input);

/* As amdgpu_ld_add_memory with the same bytes. `input` is borrowed until the link returns. */
amdgpu_ld_status amdgpu_ld_add_prepared(amdgpu_ld *ld, const amdgpu_ld_input *input);

void amdgpu_ld_input_free(amdgpu_ld_input *input);

/* Links to the path given with -o. A failure leaves an existing file as it was. */
amdgpu_ld_status amdgpu_ld_link(amdgpu_ld *ld);

/* Links to a buffer that the handle owns until it is reset or freed. */
amdgpu_ld_status amdgpu_ld_link_to_memory(amdgpu_ld *ld, const void **image, size_t *size);

/* After a link, the raw name of each symbol that it reported as undefined, whatever the error
 * limit; null past the last. The names last until the handle is reset or freed. */
const char *amdgpu_ld_undefined_name(const amdgpu_ld *ld, size_t index);

/* Forgets arguments, inputs and failure, and keeps the memory warm for the next link. */
void amdgpu_ld_reset(amdgpu_ld *ld);

void amdgpu_ld_free(amdgpu_ld *ld);

/* As in "1.2.3". */
const char *amdgpu_ld_version(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
