// The amdgpu-ld command: the library, with a way to compile bitcode and to pass on host links.
#include "cli/command.h"
#include "cli/host_link.h"
#include "lto/host.h"
#include "system/system.h"

int main(int argc, char **argv) {
    system_start_command(&argc, &argv);
    Invocation invocation;
    command_start(&invocation, argc, argv);
    if (invocation.is_host_link) {
        host_link_hand_on(invocation.ld, argv);
        return command_finish(&invocation, AMDGPU_LD_FAILED);
    }
    invocation.ld->lto = &lto_host;
    return command_finish(&invocation, amdgpu_ld_link(invocation.ld));
}
