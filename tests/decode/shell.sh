# shellcheck shell=bash
# scan PROCESSOR WAVE_SIZE FILE.s prints what the decoder finds in each function of the source.
# `function NAME` and `end NAME` there make a sized function, and `kernel NAME` starts a kernel.
scan() {
    cat - "$3" <<'MACROS' | llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu="$1" -mattr="+wavefrontsize$2" \
        -filetype=obj -o scanned.o && "$BUILD/decode-dump" functions "$2" scanned.o
.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm
.macro kernel name
    function \name
\name\().kd:
.endm
.macro end name
    .size \name, . - \name
.endm
.macro address low, high, name, kind=rel32
    s_getpc_b64 s[\low:\high]
    s_add_u32 s\low, s\low, \name@\kind@lo+4
    s_addc_u32 s\high, s\high, \name@\kind@hi+12
.endm
MACROS
}
