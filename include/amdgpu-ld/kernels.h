/* libamdgpu-ld: each kernel's figures and arguments, of a link or of a finished file.
 *
 * After a link:                       Of finished files:
 *     amdgpu_ld_keep_kernels(ld);         amdgpu_ld_add_path(ld, "librocblas.so");
 *     amdgpu_ld_link(ld);                 amdgpu_ld_inspect(ld);
 *
 * Then amdgpu_ld_code_objects gives the result. All of it belongs to the handle, and lasts until
 * that is reset or freed. Later releases may add fields at the end of each struct, which is why the
 * lists hold pointers. */
#ifndef AMDGPU_LD_KERNELS_H
#define AMDGPU_LD_KERNELS_H

#include "ld.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* As the kernel's metadata gives it. A text that the metadata lacks is null. */
typedef struct {
    const char *name;
    const char *kind;          /* "by_value", "global_buffer", "hidden_block_count_x" and so on. */
    const char *type_name;     /* "float*" */
    const char *address_space; /* Of a pointer: "global", "local" and so on. */
    uint64_t offset, size;     /* In the block of arguments. */
} amdgpu_ld_argument;

typedef enum {
    AMDGPU_LD_NOT_PROVED,
    AMDGPU_LD_PROVED,       /* The registers and stack cover all that the kernel can call. */
    AMDGPU_LD_PROOF_UNKNOWN /* The file was inspected, and not linked. */
} amdgpu_ld_proof;

/* The fields have the names and meanings of the keys of --kernel-report. */
typedef struct {
    const char *name;  /* The symbol. */
    const char *label; /* Demangled. */
    const char *file;  /* The input that holds it. */

    uint64_t vgprs, agprs, sgprs;              /* As the metadata counts them. */
    uint64_t allocated_vgprs, allocated_sgprs; /* As the descriptor asks for them. */
    uint64_t lds, stack;                       /* Bytes for a work-group, and for a work-item. */
    uint64_t dynamic_stack;                    /* 1 if it may need more stack than that. */
    uint64_t vgpr_spills, sgpr_spills;
    uint64_t code_size, kernarg_size, max_workgroup_size, wave_size;
    uint64_t waves_per_simd;
    /* "hardware", "vgprs", "sgprs" or "lds". With "unknown", the processor is not known to this
     * release, and the waves and the allocated registers are 0. */
    const char *limited_by;
    const char *set_by; /* The function that sets the limiting figure; null for the hardware. */
    /* The function that sets each figure: the kernel itself, unless a callee needs more. */
    const char *vgprs_set_by, *agprs_set_by, *sgprs_set_by, *lds_set_by, *stack_set_by;

    amdgpu_ld_proof proved;
    const char *unknown_callee, *not_proved_because; /* Null unless it is AMDGPU_LD_NOT_PROVED. */

    size_t argument_count;
    const amdgpu_ld_argument *const *arguments;
} amdgpu_ld_kernel;

typedef struct {
    const char *file;   /* The link's output, or the file or archive member that holds it. */
    const char *target; /* "gfx90a:xnack+" */
    size_t kernel_count;
    const amdgpu_ld_kernel *const *kernels;
} amdgpu_ld_code_object;

/* Asks the coming link to describe its kernels. A link that is not asked spends no time on it. */
amdgpu_ld_status amdgpu_ld_keep_kernels(amdgpu_ld *ld);

/* In place of a link: reads the inputs as amdgpu-inspect does. Of the arguments, it heeds
 * --threads,
 * --no-demangle and those about messages. After AMDGPU_LD_FAILED, the code objects that could be
 * read are still listed. */
amdgpu_ld_status amdgpu_ld_inspect(amdgpu_ld *ld);

/* Returns how many there are. A link gives one for each target, unless it fails early or has -r. */
size_t amdgpu_ld_code_objects(const amdgpu_ld *ld, const amdgpu_ld_code_object *const **objects);

/* The same as the text of `amdgpu-inspect --json --arguments`. Null when out of memory. */
const char *amdgpu_ld_code_objects_json(amdgpu_ld *ld);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
