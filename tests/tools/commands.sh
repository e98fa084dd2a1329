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

# skip REASON ends the test without a verdict.
skip() {
    echo "$*" >"$GOLDEN_SKIP"
    exit 77
}

is_installed() {
    command -v "$1" >/dev/null || [[ -e $1 ]]
}

# wants COMMAND_OR_FILE... skips the test if one is missing.
wants() {
    local name
    for name; do
        is_installed "$name" || skip "$name is not installed"
    done
}

# needs is as wants, for what CI installs: there a missing one fails the test.
needs() {
    local name
    [[ ${CI:-} == true ]] || wants "$@"
    for name; do
        is_installed "$name" || fault "CI must install $name"
    done
}

# unsanitized REASON skips the test in a build with sanitizers.
unsanitized() {
    [[ ! $SANITIZERS ]] || skip "$*"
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

# first_line COMMAND... prints the first line that it writes to either stream, and keeps its status.
first_line() {
    "$@" 2>&1 | sed -n 1p
}

# These have their usage at the top of their files.
units() {
    # shellcheck source=tests/golden/gpu/units.sh
    . "$SOURCE/tests/golden/gpu/units.sh" && units "$@"
}

bundle() { "$SOURCE/tests/lto/bundle" "$@"; }
install_here() { "$SOURCE/tests/install/install-here"; }
recipe() { "$SOURCE/tests/install/recipe" "$@"; }

# shellcheck source=tests/tools/gpu/commands.sh
. "$SOURCE/tests/tools/gpu/commands.sh"
