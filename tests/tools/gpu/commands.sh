# shellcheck shell=bash
# Commands that load and run what the linker writes. docs/testing.md describes them.
gpu_tools=$SOURCE/tests/tools/gpu

compile_for_gpu() {
    needs "${CLANG:-clang-22}"
    "${CLANG:-clang-22}" --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 \
        -I"$gpu_tools" -c "$@"
}

compile_for_host() {
    cc -O1 -w -D_GNU_SOURCE -I"$gpu_tools" "$@" "$gpu_tools/host.c" -pthread -rdynamic -ldl -o host
}

same_as_host() {
    needs llvm-objdump-22
    python3 "$gpu_tools/same_as_host.py" "$@"
}

# Debian's ROCr is too old to start on the mock GPU, so the runtimes come from $ROCM_PATH.
wants_rocm() {
    [[ -e ${ROCM_PATH:-}/lib/libamdhip64.so && -e $ROCM_PATH/lib/libhsa-runtime64.so ]] ||
        skip "ROCM_PATH names no folder with ROCr and HIP; see docs/testing.md"
}

on_mock_gpu() {
    wants_rocm
    local xnack=0
    [[ $1 != *xnack+* ]] || xnack=1
    # LD_PRELOAD cannot hold a path with a space, so the library is found by its name.
    MOCK_GPU=$1 HSA_XNACK=$xnack HSA_DISABLE_IMAGE=1 HSA_ENABLE_SDMA=0 \
        LD_LIBRARY_PATH=$ROCM_PATH/lib:$BUILD LD_PRELOAD=libmock-gpu.so "${@:2}"
}

load_in_rocr() { on_mock_gpu "$1" python3 "$gpu_tools/load.py" rocr "${@:2}"; }
load_in_hip() { on_mock_gpu "$1" python3 "$gpu_tools/load.py" hip "${@:2}"; }
