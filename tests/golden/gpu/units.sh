# shellcheck shell=bash
# Short descriptions of objects, for tests that would otherwise be mostly descriptors and metadata.
# A unit is a bash script that prints assembly with the functions below.

# units [FLAG...] a b: runs a.unit and b.unit, and assembles a.o and b.o.
units() {
    local flags=() word cpu=gfx1100 entries extra_metadata
    for word; do
        case $word in
        -mcpu=*) flags+=("$word") cpu=${word#*=} ;;
        -*) flags+=("$word") ;;
        *)
            entries='' extra_metadata=''
            # shellcheck source=/dev/null
            { . "./$word.unit" && print_metadata; } >"$word.s" || return
            assemble "${flags[@]}" "$word.s" || return
            ;;
        esac
    done
}

print_metadata() {
    [[ $entries$extra_metadata ]] || return 0
    printf '%s\n' .amdgpu_metadata --- 'amdhsa.version: [1, 2]' \
        "amdhsa.target: amdgcn-amd-amdhsa--$cpu" "amdhsa.kernels: [${entries%, }]" \
        "$extra_metadata" ... .end_amdgpu_metadata
}

# metadata YAML: one more top-level key.
metadata() {
    extra_metadata+=$1$'\n'
}

# lds NAME SIZE ALIGNMENT
lds() {
    printf '.globl %s\n.amdgpu_lds %s, %s, %s\n' "$1" "$1" "$2" "$3"
}

# func NAME [WORD...]. The words are weak, local, hidden and plain (no record), and the record's
# vgpr=, agpr=, sgpr=, stack=, flags=, call=, use=, indirect= and type=.
func() {
    local name=$1 word value binding=globl visibility=protected record='' code='' plain=''
    for word in "${@:2}"; do
        value=${word#*=}
        case $word in
        weak | local) binding=$word ;;
        hidden) visibility=$word ;;
        plain) plain=1 ;;
        [vas]gpr=*) record+=".amdgpu_num_${word%=*} $value"$'\n' ;;
        stack=*) record+=".amdgpu_private_segment_size $value"$'\n' ;;
        flags=*) record+=".amdgpu_flags $value"$'\n' ;;
        indirect=*) record+=".amdgpu_indirect_call \"$value\""$'\n' ;;
        type=*) record+=".amdgpu_typeid \"$value\""$'\n' ;;
        call=*) record+=".amdgpu_call $value"$'\n' code+="s_add_u32 s0, s0, $value@gotpcrel32@lo+4"$'\n' ;;
        use=*) record+=".amdgpu_use $value"$'\n' code+="v_mov_b32 v0, $value@abs32@lo"$'\n' ;;
        esac
    done
    printf '%s\n' ".section .text.$name,\"ax\",@progbits" '.p2align 8' ".$binding $name" \
        ".$visibility $name" ".type $name,@function" "$name:" "${code}s_endpgm" ".size $name, .-$name"
    [[ $plain ]] || printf '%s\n' ".amdgpu_info $name" "${record:-.amdgpu_flags 0}" .end_amdgpu_info
}

# routine NAME [STEP...]: a function without a record, for the linker to decode. Each step is an
# instruction, or one of call=F, jump=F (a tail call), take=F (an address), pointer (an indirect call)
# and frame=BYTES. In a kernel, frame= sets the stack pointer.
routine() {
    local name=$1 step value last=${ending:-'s_setpc_b64 s[30:31]'}
    printf '%s\n' ".section .text.$name,\"ax\",@progbits" '.p2align 8' ".globl $name" \
        ".protected $name" ".type $name,@function" "$name:"
    for step in "${@:2}"; do
        value=${step#*=}
        case $step in
        call=* | jump=* | take=*)
            printf '%s\n' 's_getpc_b64 s[4:5]' "s_add_u32 s4, s4, $value@rel32@lo+4" \
                "s_addc_u32 s5, s5, $value@rel32@hi+12"
            ;;&
        call=*) echo 's_swappc_b64 s[30:31], s[4:5]' ;;
        jump=*) last='s_setpc_b64 s[4:5]' ;;
        take=*) printf '%s\n' 'v_mov_b32 v0, s4' 'v_mov_b32 v1, s5' ;;
        pointer) echo 's_swappc_b64 s[30:31], s[6:7]' ;;
        frame=*)
            if [[ ${ending-} ]]; then echo "s_mov_b32 s32, $value"; else
                echo "s_add_i32 s32, s32, $value"
                last="s_add_i32 s32, s32, -$value"$'\n'$last
            fi
            ;;
        *) echo "$step" ;;
        esac
    done
    printf '%s\n' "$last" ".size $name, .-$name"
}

# guessed NAME [STEP...] [-- WORD...]: a kernel as clang writes one whose callees it cannot see. The
# steps are a routine's, and the words a kernel's.
guessed() {
    local name=$1 steps=() more='.sgpr_spill_count: 0, .uses_dynamic_stack: true, '
    for (( ; $# > 1; )); do
        shift
        [[ $1 != -- ]] || break
        steps+=("$1")
    done
    ending=s_endpgm routine "$name" "${steps[@]}"
    [[ $1 == -- ]] || set -- --
    describe_kernel "$name" kd:uses_dynamic_stack=1 "${@:2}"
}

# kernel NAME [WORD...]. As func, and also unlisted (no metadata), kernarg=, workgroup=,
# listed_stack= (if the metadata is to differ), and kd:DIRECTIVE=VALUE for the descriptor.
kernel() {
    func "$@"
    describe_kernel "$@"
}

describe_kernel() {
    local name=$1 word listed=1 kernarg=0 workgroup=64 agprs='' listed_stack=''
    local -A fields=([next_free_vgpr]=1 [next_free_sgpr]=1)
    [[ $cpu != gfx9[045][a02] || $cpu == gfx90[02] ]] || fields[accum_offset]=4 agprs='.agpr_count: 0, '
    for word in "${@:2}"; do
        case $word in
        unlisted) listed='' ;;
        kernarg=* | workgroup=* | listed_stack=*) local "${word?}" ;;
        kd:*) word=${word#kd:} fields[${word%=*}]=${word#*=} ;;
        esac
    done
    printf '%s\n' ".section .rodata.$name,\"a\",@progbits" '.p2align 6' ".amdhsa_kernel $name"
    for word in "${!fields[@]}"; do
        echo ".amdhsa_$word ${fields[$word]}"
    done
    echo .end_amdhsa_kernel
    [[ ! $listed ]] || entries+="{.name: $name, .symbol: $name.kd, .kernarg_segment_size: $kernarg,
 .kernarg_segment_align: 4, .group_segment_fixed_size: ${fields[group_segment_fixed_size]:-0},
 .private_segment_fixed_size: ${listed_stack:-${fields[private_segment_fixed_size]:-0}}, $agprs${more-}
 .wavefront_size: 32, .sgpr_count: 1, .vgpr_count: 1, .max_flat_workgroup_size: $workgroup}, "
}

# budgets FILE: each kernel's figures, as the metadata has them.
budgets() {
    dump --metadata='*.name,*gpr_count,*fixed_size,*dynamic_stack' "$1" |
        awk -F'[].:]+ *' '{ kernel = $2; key = $3; sub(/_(count|segment_fixed_size)/, "", key) }
            key == "name" { name[kernel] = $4; order[++count] = kernel; next }
            { line[kernel] = line[kernel] " " key "=" $4 }
            END { for (i = 1; i <= count; i++) print name[order[i]] line[order[i]] }' | tr -d '"'
}
