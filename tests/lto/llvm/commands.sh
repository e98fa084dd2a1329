# shellcheck shell=bash
# Conditions and commands for the tests of bitcode.
unsanitized "LLVM frees little, and sanitizers cannot see its locks"
needs clang-22 ld.lld-22 llvm-dis-22 llvm-ar-22 clang-offload-bundler-22 /usr/lib/llvm-22/lib/LLVMgold.so

# compile CLANG_ARGUMENT... makes bitcode for gfx1100, or with -fno-lto an object.
compile() {
    clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -fvisibility=default -flto -c "$@"
}

# The option that chooses each back end. Debian's libLTO depends on libLLVM, which would serve in
# its place, so a library that shows only libLTO's own functions stands in for it.
export PLUGIN=--plugin=/usr/lib/llvm-22/lib/LLVMgold.so
export C_API=--plugin=/usr/lib/llvm-22/lib/libLLVM.so.22.1
export LIBLTO=--plugin=$BUILD/sealed-liblto.so

# on OPTION... -- COMMAND... runs the command with each option added, and prints the first result,
# and any other that differs from it. The option `lld` runs the command with ld.lld as the linker.
on() {
    local options=() option first result
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    shift
    for option in "${options[@]}"; do
        if [ "$option" = lld ]; then
            result=$(
                # shellcheck disable=SC2317,SC2329
                amdgpu-ld() { ld.lld-22 -plugin-opt=mcpu=gfx1100 "$@"; }
                "$@" 2>&1
            )
        else
            result=$("$@" "$option" 2>&1)
        fi
        if [ "$option" = "${options[0]}" ]; then
            first=$result
            [ -z "$result" ] || echo "$result"
        elif [ "$result" != "$first" ]; then
            printf 'but with %s:\n%s\n' "${option##*/}" "$result"
        fi
    done
}

# The back ends that can do all that resolution asks, and then all three; each beside ld.lld.
on_full() { on "$PLUGIN" "$C_API" lld -- "$@"; }
on_all() { on "$PLUGIN" "$C_API" "$LIBLTO" lld -- "$@"; }

# names PATTERN prints the symbols of `out` that match, on one line.
names() { nm -j out | grep -xE "$1" | LC_ALL=C sort | xargs; }
