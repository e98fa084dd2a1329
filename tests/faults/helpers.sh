# shellcheck shell=bash
# Conditions for the tests of faults.

is_sanitized() {
    [[ $SANITIZERS ]]
}

# capped COMMAND...: with 256 MB. Sanitizers reserve terabytes, so there it holds for each block.
capped() (
    is_sanitized || ulimit -v 250000
    ASAN_OPTIONS+=:max_allocation_size_mb=244 TSAN_OPTIONS+=:max_allocation_size_mb=244
    "$@"
)

# Runs a copy of the linker in this folder as a user whom permissions bind.
link_as_user() {
    [[ $EUID == 0 ]] || {
        amdgpu-ld "$@"
        return
    }
    cp "$GOLDEN_LINKER" linker && chmod -R a+rX . &&
        watched setpriv --reuid=65534 --regid=65534 --clear-groups ./linker "$@"
}

# on_small_disk COMMANDS: runs them where the folder "disk" holds 1 MiB. No one else sees the mount.
on_small_disk() {
    mkdir -p disk && unshare -rm bash -c "mount -t tmpfs -o size=1m none disk && { $1; }"
}

# interrupt SIGNAL ARGUMENT...: links with a pipe for the map, which holds the linker up between
# writing the output and putting it in place, and sends the signal then.
interrupt() {
    local flags
    read -ra flags <<<"$GOLDEN_LINKER_FLAGS"
    mkfifo pipe
    # A background command would otherwise ignore SIGINT.
    env --default-signal "$GOLDEN_LINKER" "${flags[@]}" "${@:2}" -Map=pipe &
    exec 3<pipe
    read -r <&3
    kill -s "$1" $!
    wait $! 2>/dev/null
    kill -l $?
    rm pipe
}
