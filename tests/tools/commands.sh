# shellcheck shell=bash
# The shell in which golden.py runs each command of a test.
set -o pipefail

# A fault fails the test whatever its expected text says.
fault() {
    echo "$*" >>"$GOLDEN_FAULTS"
}

command_not_found_handle() {
    fault "no such command: $1"
    return 127
}

watched() {
    command "$@"
    local status=$?
    ((status < 3)) || fault "$1 ended with status $status"
    return "$status"
}

amdgpu-ld() {
    local flags
    read -ra flags <<<"$GOLDEN_LINKER_FLAGS"
    watched "$GOLDEN_LINKER" "${flags[@]}" "$@"
}

amdgpu-as() {
    watched "$GOLDEN_ASSEMBLER" "$@"
}

# assemble [FLAG...] a.s b.s makes a.o and b.o, for amdhsa on gfx1100 unless told otherwise.
assemble() {
    local triple=-triple=amdgcn-amd-amdhsa cpu=-mcpu=gfx1100 flags=() word
    for word; do
        case $word in
        --rel) triple=-triple=amdgcn-amd-amdpal ;;
        -triple=*) triple=$word ;;
        -mcpu=*) cpu=$word ;;
        -*) flags+=("$word") ;;
        *) amdgpu-as "$triple" "$cpu" -filetype=obj "${flags[@]}" "$word" -o "${word%.s}.o" || return ;;
        esac
    done
}
