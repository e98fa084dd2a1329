# shellcheck shell=bash

amdgpu-inspect() {
    # The second run of a test gives the linker threads; this command gets them too.
    if [[ $GOLDEN_LINKER_FLAGS ]]; then
        watched amdgpu-inspect --threads=4 "$@"
    else
        watched amdgpu-inspect --threads=1 "$@"
    fi
}

# code_object PROCESSOR NAME links NAME.unit into NAME-PROCESSOR.hsaco.
code_object() {
    units "-mcpu=$1" "$2" && amdgpu-ld -shared "$2.o" -o "$2-$1.hsaco"
}

# host_object OUTPUT FILE... makes a host object whose .hip_fatbin holds the files, as clang does.
host_object() {
    local file
    for file in "${@:2}"; do
        printf '.section .hip_fatbin,"a"\n.balign 4096\n.incbin "%s"\n' "$file"
    done | cc -c -Wa,--noexecstack -x assembler - -o "$1"
}

# keys KEY... prints those of each kernel in the JSON on standard input, after its target.
keys() {
    python3 -c 'import json, sys
for it in json.load(sys.stdin)["code_objects"]:
    for kernel in it["kernels"]:
        print(it["target"], *(json.dumps(kernel[key]) for key in sys.argv[1:]))' "$@"
}
