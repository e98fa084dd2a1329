// For test kernels that are compiled twice: for the GPU, and with host.c for the host.
#pragma once

typedef unsigned u32;
typedef unsigned long u64;

#define NOINLINE __attribute__((noinline))
#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

// The loader defines this. It holds the same 64 words as a kernel's `in`.
extern EXPORTED u32 supplied[64];

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
// `in` holds 64 arbitrary words and `out` has room for 64. Eight lanes run.
#define KERNEL(name)                                                                               \
    __attribute__((amdgpu_kernel, visibility("protected"))) void name(GLOBAL u32 *out,             \
                                                                      const GLOBAL u32 *in)
#define LANE __builtin_amdgcn_workitem_id_x()
#define SHARED __attribute__((address_space(3), loader_uninitialized))
#define EXTERN_SHARED extern __attribute__((address_space(3)))
#define BARRIER()                                                                                  \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),          \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
// Gives x, after passing it through the named register, such as "v90".
#define THROUGH(name, x)                                                                           \
    ({                                                                                             \
        u32 x_ = (x);                                                                              \
        __asm__ volatile("v_mov_b32 " name ", %0\n\tv_mov_b32 %0, " name : "+v"(x_) : : name);     \
        x_;                                                                                        \
    })
#else
extern _Thread_local u32 host_lane;
void host_barrier(void);
#define KERNEL(name) EXPORTED void name(u32 *out, const u32 *in)
#define LANE host_lane
#define SHARED
#define EXTERN_SHARED extern
#define BARRIER() host_barrier()
#define THROUGH(name, x) (x)
#endif
