/* Questions about the GPU that amdgpu-ld answers at link time, for C, C++, OpenCL and HIP.
 *
 *     if (AMDGPU_PROCESSOR_IS(gfx1100)) ...
 *     if (AMDGPU_PROCESSOR_IS(gfx11_generic)) ...   any member of that family
 *     if (AMDGPU_HAS(dot7_insts)) ...               LLVM's target feature, with _ for -
 *
 * Each is one scalar move of the constant 0 or 1. Both branches stay in the code, so both must
 * compile for the object's own target. */
#ifndef AMDGPU_LD_PREDICATES_H
#define AMDGPU_LD_PREDICATES_H

#ifdef __AMDGCN__
/* C has no way to use a symbol's value but as an address, which would be taken relative to the
 * program counter. The symbol is hidden so that a linker which cannot answer says so. */
#define AMDGPU_PREDICATE_(symbol)                                                                  \
    __extension__({                                                                                \
        int amdgpu_answer_;                                                                        \
        __asm__(".hidden " symbol "\n\ts_mov_b32 %0, " symbol "@abs32@lo" : "=s"(amdgpu_answer_)); \
        amdgpu_answer_ != 0;                                                                       \
    })
#else
/* HIP and OpenMP compile the same source for the host, which is none of these processors. */
#define AMDGPU_PREDICATE_(symbol) 0
#endif

#define AMDGPU_PREDICATE_TEXT_(name) #name

#define AMDGPU_PROCESSOR_IS(processor)                                                             \
    AMDGPU_PREDICATE_("__amdgpu_processor_is_" AMDGPU_PREDICATE_TEXT_(processor))
#define AMDGPU_HAS(feature) AMDGPU_PREDICATE_("__amdgpu_has_" AMDGPU_PREDICATE_TEXT_(feature))

#endif
