/* libamdgpu-ld: a ready-made message hook that keeps the messages, to be read after the link.
 *
 * It is meant for other languages, where a callback is slow or cannot pass an exception on.
 *
 *     amdgpu_ld_log log = {0};
 *     amdgpu_ld_hooks hooks = {sizeof hooks, &log, amdgpu_ld_log_add};
 */
#ifndef AMDGPU_LD_LOG_H
#define AMDGPU_LD_LOG_H

#include "ld.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A zeroed one is empty. Its memory comes from malloc, and outlasts the handle. */
typedef struct {
    amdgpu_ld_message **messages;
    size_t count;
    size_t lost; /* How many could not be kept, for lack of memory. */
} amdgpu_ld_log;

/* `user` points to an amdgpu_ld_log. */
void amdgpu_ld_log_add(void *user, const amdgpu_ld_message *message);

/* Frees the messages, and leaves the log empty. */
void amdgpu_ld_log_clear(amdgpu_ld_log *log);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
