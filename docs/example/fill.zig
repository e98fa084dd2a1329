// The kernel `fill` stores each lane's number.
export fn fill(out: [*]addrspace(.global) u32) callconv(.kernel) void {
    out[@workItemId(0)] = @workItemId(0);
}
