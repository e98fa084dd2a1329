// The kernel `squares`: out[i] = square(i) for each work-item i of one work-group.
// square is in square.s, so the linker has to join the two.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"

.text
.globl squares
.protected squares
.type squares, @function
.p2align 8
squares:                                    // s[0:1]: the arguments; v0: the work-item
    s_load_b64 s[4:5], s[0:1], 0            // out
    v_lshlrev_b32 v1, 2, v0                 // The byte offset of out[i].

    // Each addend is the distance from the end of s_getpc_b64 to its own literal.
    s_getpc_b64 s[2:3]
    s_add_u32 s2, s2, square@rel32@lo+4
    s_addc_u32 s3, s3, square@rel32@hi+12
    s_swappc_b64 s[30:31], s[2:3]

    s_waitcnt lgkmcnt(0)
    global_store_b32 v1, v0, s[4:5]
    s_endpgm
.size squares, . - squares

// The register counts cover square too.
.rodata
.p2align 6
.amdhsa_kernel squares
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 32
    .amdhsa_wavefront_size32 1
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx1100
amdhsa.kernels:
  - .name: squares
    .symbol: squares.kd
    .args:
      - {.name: out, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .uses_dynamic_stack: false
    .wavefront_size: 32
    .vgpr_count: 2
    .sgpr_count: 34
    .max_flat_workgroup_size: 256
.end_amdgpu_metadata
