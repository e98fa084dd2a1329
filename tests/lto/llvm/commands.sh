# shellcheck shell=bash
# Conditions and commands for the tests of bitcode.
unsanitized "LLVM frees little, and sanitizers cannot see its locks"
needs clang-22 llvm-ar-22 clang-offload-bundler-22 /usr/lib/llvm-22/lib/LLVMgold.so

# compile CLANG_ARGUMENT... makes bitcode for gfx1100, or with -fno-lto an object.
compile() {
    clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -fvisibility=default -flto -c "$@"
}
