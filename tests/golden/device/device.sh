# shellcheck shell=bash
# Inputs for device links.

# variable NAME TARGET... makes NAME.TARGET.o for each target. It defines NAME, whose value is the
# target's place in the list, and then points at the symbols in $uses.
variable() {
    local name=$1 target number=0 features
    for target in "${@:2}"; do
        printf '%s\n' .data ".globl $name" ".protected $name" ".type $name,@object" \
            "$name: .long $((++number))" ".size $name, 4" "${uses:+.quad $uses}" >"$name.$target.s"
        features=()
        [[ $target != *:* ]] || features=("-mattr=${target: -1}xnack")
        assemble "-mcpu=${target%:*}" "${features[@]}" "$name.$target.s" || return
    done
}

# host_object NAME [SECTION=FILE...] compiles NAME.c, and adds those sections to NAME.o.
host_object() {
    [[ $(uname -m) == x86_64 ]] || skip "the host is not x86-64"
    local pair flags=()
    for pair in "${@:2}"; do
        flags+=(--add-section "$pair" --set-section-flags "${pair%=*}=readonly,exclude")
    done
    cc -w -fPIC -c "$1.c" && objcopy "${flags[@]}" "$1.o"
}

# old_unit NAME TARGET... makes NAME.o as the old offload driver would, from NAME.c and the objects
# of `variable`.
old_unit() {
    local target sections=()
    for target in "${@:2}"; do
        sections+=("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--$target=$1.$target.o")
    done
    variable "$@" && host_object "$1" "${sections[@]}"
}

# The same for the new driver.
new_unit() {
    local target pairs=()
    for target in "${@:2}"; do
        pairs+=("$target=$1.$target.o")
    done
    variable "$@" && bundle --binary=1 "$1.bin" "${pairs[@]}" &&
        host_object "$1" ".llvm.offloading=$1.bin"
}

# exports BUNDLE prints the dynamic symbols of each entry.
exports() {
    local id
    for id in $(bundle --split "$1" | sed -n 's/^hipv4.*--//p'); do
        echo "$id: $(nm -D --defined-only "$1.$id" | awk '{print $3}' | xargs)"
    done
}
