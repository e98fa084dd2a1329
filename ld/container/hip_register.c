// The constructor that tells the HIP runtime about the kernels and variables of the new driver's
// units. It never varies, so it is kept here as machine code, with its source beside it.
//
// Each unit has a record for each kernel and variable:
//
//     0: 0    8: version    10: kind    12: flags    16: address    24: name    32: size
//     40: data    48: aux
//
// `entries` lists the addresses of those records, and ends with -1. An address is null if the
// host's linker left that unit out. The code does what clang's own link generates:
//
//     if (!handle)  // The old driver's units share this word, and test it in the same way.
//         handle = __hipRegisterFatBinary(&wrapper);
//     for each record whose kind is HIP, which is 3 or 4 by the release of LLVM:
//       if size is 0: __hipRegisterFunction(handle, address, name, name, -1, 0, 0, 0, 0, 0);
//       else by flags & 7:
//       0: __hipRegisterVar(handle, address, name, name, flags >> 3 & 1, size, flags >> 4 & 1, 0);
//       1: __hipRegisterManagedVar(handle, aux, address, name, size, data);
//       2: __hipRegisterSurface(handle, address, name, name, data, flags >> 3 & 1);
//       3: __hipRegisterTexture(handle, address, name, name, data, flags >> 5 & 1, flags >> 3 & 1);
//     atexit(unregister);  // It clears the handle, and unregisters it if it was set.
#include "container/hip_register.h"

#define CODE(bytes) {bytes, sizeof(bytes) - 1}

static const HostInstruction code[] = {
    // register:
    {CODE("\xf3\x0f\x1e\xfa")},                         // endbr64
    {CODE("\x53")},                                     // push rbx
    {CODE("\x55")},                                     // push rbp
    {CODE("\x41\x54")},                                 // push r12
    {CODE("\x48\x8d\x2d"), HOST_HANDLE},                // lea rbp, [handle]
    {CODE("\x4c\x8b\x65\x00")},                         // mov r12, [rbp]
    {CODE("\x4d\x85\xe4")},                             // test r12, r12
    {CODE("\x75\x13")},                                 // jne registered
    {CODE("\x48\x8d\x3d"), HOST_WRAPPER},               // lea rdi, [wrapper]
    {CODE("\xe8"), .callee = "__hipRegisterFatBinary"}, // call
    {CODE("\x48\x89\x45\x00")},                         // mov [rbp], rax
    {CODE("\x49\x89\xc4")},                             // mov r12, rax
    // registered:
    {CODE("\x48\x8d\x1d"), HOST_ENTRIES}, // lea rbx, [entries]
    {CODE("\x48\x83\xec\x20")},           // sub rsp, 32
    // next:
    {CODE("\x48\x8b\x03")},                            // mov rax, [rbx]
    {CODE("\x48\x83\xc3\x08")},                        // add rbx, 8
    {CODE("\x48\x85\xc0")},                            // test rax, rax
    {CODE("\x74\xf4")},                                // je next
    {CODE("\x48\x83\xf8\xff")},                        // cmp rax, -1
    {CODE("\x0f\x84\xba\x00\x00\x00")},                // je done
    {CODE("\x0f\xb7\x48\x0a")},                        // movzx ecx, word [rax+10]
    {CODE("\x83\xe9\x03")},                            // sub ecx, 3
    {CODE("\x83\xf9\x01")},                            // cmp ecx, 1
    {CODE("\x77\xde")},                                // ja next
    {CODE("\x4c\x89\xe7")},                            // mov rdi, r12
    {CODE("\x48\x8b\x70\x10")},                        // mov rsi, [rax+16]
    {CODE("\x48\x8b\x50\x18")},                        // mov rdx, [rax+24]
    {CODE("\x48\x89\xd1")},                            // mov rcx, rdx
    {CODE("\x0f\x57\xc0")},                            // xorps xmm0, xmm0
    {CODE("\x0f\x11\x04\x24")},                        // movups [rsp], xmm0
    {CODE("\x0f\x11\x44\x24\x10")},                    // movups [rsp+16], xmm0
    {CODE("\x4c\x8b\x48\x20")},                        // mov r9, [rax+32]
    {CODE("\x4d\x85\xc9")},                            // test r9, r9
    {CODE("\x75\x0b")},                                // jne variable
    {CODE("\x41\x83\xc8\xff")},                        // or r8d, -1
    {CODE("\xe8"), .callee = "__hipRegisterFunction"}, // call
    {CODE("\xeb\xb0")},                                // jmp next
    // variable:
    {CODE("\x44\x8b\x50\x0c")},                   // mov r10d, dword [rax+12]
    {CODE("\x41\xf6\xc2\x07")},                   // test r10b, 7
    {CODE("\x75\x1a")},                           // jne managed
    {CODE("\x45\x31\xc0")},                       // xor r8d, r8d
    {CODE("\x41\xf6\xc2\x08")},                   // test r10b, 8
    {CODE("\x41\x0f\x95\xc0")},                   // setne r8b
    {CODE("\x41\xf6\xc2\x10")},                   // test r10b, 16
    {CODE("\x0f\x95\x04\x24")},                   // setne byte [rsp]
    {CODE("\xe8"), .callee = "__hipRegisterVar"}, // call
    {CODE("\xeb\x8c")},                           // jmp next
    // managed:
    {CODE("\x45\x89\xd3")},                              // mov r11d, r10d
    {CODE("\x41\x83\xe3\x07")},                          // and r11d, 7
    {CODE("\x44\x8b\x40\x28")},                          // mov r8d, dword [rax+40]
    {CODE("\x41\x83\xfb\x02")},                          // cmp r11d, 2
    {CODE("\x73\x14")},                                  // jae surface
    {CODE("\x48\x89\xf2")},                              // mov rdx, rsi
    {CODE("\x48\x8b\x70\x30")},                          // mov rsi, [rax+48]
    {CODE("\x4d\x87\xc8")},                              // xchg r8, r9
    {CODE("\xe8"), .callee = "__hipRegisterManagedVar"}, // call
    {CODE("\xe9\x67\xff\xff\xff")},                      // jmp next
    // surface:
    {CODE("\x41\xb9\x00\x00\x00\x00")},               // mov r9d, 0
    {CODE("\x77\x12")},                               // ja texture
    {CODE("\x41\xf6\xc2\x08")},                       // test r10b, 8
    {CODE("\x41\x0f\x95\xc1")},                       // setne r9b
    {CODE("\xe8"), .callee = "__hipRegisterSurface"}, // call
    // again:
    {CODE("\xe9\x4d\xff\xff\xff")}, // jmp next
    // texture:
    {CODE("\x41\x83\xfb\x03")},                       // cmp r11d, 3
    {CODE("\x75\xf5")},                               // jne again
    {CODE("\x41\xf6\xc2\x20")},                       // test r10b, 32
    {CODE("\x41\x0f\x95\xc1")},                       // setne r9b
    {CODE("\x41\xf6\xc2\x08")},                       // test r10b, 8
    {CODE("\x0f\x95\x04\x24")},                       // setne byte [rsp]
    {CODE("\xe8"), .callee = "__hipRegisterTexture"}, // call
    {CODE("\xeb\xde")},                               // jmp again
    // done:
    {CODE("\x48\x83\xc4\x20")},             // add rsp, 32
    {CODE("\x41\x5c")},                     // pop r12
    {CODE("\x5d")},                         // pop rbp
    {CODE("\x5b")},                         // pop rbx
    {CODE("\x48\x8d\x3d\x05\x00\x00\x00")}, // lea rdi, [unregister]
    {CODE("\xe9"), .callee = "atexit"},     // jmp
    // unregister:
    {CODE("\xf3\x0f\x1e\xfa")},                           // endbr64
    {CODE("\x31\xff")},                                   // xor edi, edi
    {CODE("\x48\x8d\x05"), HOST_HANDLE},                  // lea rax, [handle]
    {CODE("\x48\x87\x38")},                               // xchg [rax], rdi
    {CODE("\x48\x85\xff")},                               // test rdi, rdi
    {CODE("\x74\x05")},                                   // je return
    {CODE("\xe9"), .callee = "__hipUnregisterFatBinary"}, // jmp
    // return:
    {CODE("\xc3")}, // ret
    {{0}},
};

const HostInstruction *hip_register_code(void) {
    return code;
}
