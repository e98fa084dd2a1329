// square: v0 = v0 * v0. It returns through s[30:31] and changes no other register.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"

.text
.globl square
.hidden square                              // Other objects may call it; the loader never sees it.
.type square, @function
.p2align 2
square:
    v_mul_lo_u32 v0, v0, v0
    s_setpc_b64 s[30:31]
.size square, . - square

// The processor fetches ahead, so the code ends with padding: 384 bytes of s_code_end.
.p2alignl 7, 0xbf9f0000
.fill 96, 4, 0xbf9f0000
