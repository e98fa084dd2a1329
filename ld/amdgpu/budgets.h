// A kernel's budget is the registers, stack and LDS that its descriptor grants. This is what
// reports and checks may ask about it, once set_budgets has run.
#pragma once

#include "amdgpu/call_graph.h"

// One way in which a kernel's callees surely need more than its descriptor grants.
typedef struct {
    Need need; // NEED_COUNT if there is none.
    uint64_t needed, granted;
} Shortfall;

// The first shortfall from `from` on, for a kernel that was decoded. Guesses from above do not
// count.
Shortfall kernel_shortfall(const Link *link, const Kernel *kernel, Need from);

// The function that sets a figure: NEED_VGPRS, _AGPRS, _SGPRS, _STACK or _LARGEST_VARIABLE. It is
// the kernel's own function where the compiler's figure stands, and null if the kernel has no code.
const Function *kernel_setter(const Link *link, const Kernel *kernel, Need need);

// A kernel is proved if its compiler saw all that it calls, or if the linker did. A dynamic stack
// that recursion or alloca makes necessary counts as proved.
static inline bool kernel_is_proved(const Kernel *kernel) {
    return kernel->doubt == DOUBT_NONE;
}

// Why it is not, as in "'f' has a frame whose size its code does not show". Kernel.doubted is 'f'.
const char *kernel_doubt_text(Task *task, const Link *link, const Kernel *kernel);

// The bytes of the kernel's own function. Without a size, it goes on until the next.
static inline uint64_t kernel_code_size(const Kernel *kernel) {
    const Function *function = kernel->function;
    return function ? function->end - min_u64(function->place.offset, function->end) : 0;
}
