"""usage: load.py rocr FILE | load.py hip FILE [KERNEL | =VARIABLE]...

Loads a file in the real runtime from $ROCM_PATH, and prints what it finds there. Run it on the mock
GPU, whose device memory can be read in place."""

import ctypes
import os
import struct
import sys
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_uint64, c_void_p

from code_object import SUPPLIED, CodeObject, Fault, need

# From hsa.h, hsa_ven_amd_loader.h and hip_runtime_api.h.
AGENT_DEVICE, DEVICE_GPU, LOADER_EXTENSION = 17, 1, 0x201
SYMBOL_KIND, NAME_LENGTH, NAME, VARIABLE_SIZE, VARIABLE_ADDRESS, KERNEL_OBJECT = 0, 1, 2, 9, 21, 22
KIND_KERNEL = 1
ROCR_FIGURES = {"kernarg": 11, "lds": 13, "stack": 14, "dynamic_stack": 15}
HIP_FIGURES = {"vgprs": 4, "lds": 1, "stack": 3}
SEGMENT_DESCRIPTOR = struct.Struct("<48xQ8x")  # Of which only the loaded address matters here.


class Runtime:
    def __init__(self, name: str) -> None:
        self.library = ctypes.CDLL(f"{os.environ['ROCM_PATH']}/lib/{name}")

    def __call__(self, function: str, *arguments: object) -> None:
        status = self.library[function](*arguments)
        need(status == 0, f"{function} fails with status {status:#x}")


def find_gpu(hsa: Runtime) -> c_uint64:
    gpu = c_uint64()

    def visit(agent: int, _: object) -> int:
        kind = c_int()
        hsa("hsa_agent_get_info", c_uint64(agent), AGENT_DEVICE, byref(kind))
        if kind.value == DEVICE_GPU:
            gpu.value = agent
        return 0

    hsa("hsa_iterate_agents", CFUNCTYPE(c_int, c_uint64, c_void_p)(visit), None)
    return gpu


def find_image(hsa: Runtime) -> int:
    functions, count = (c_void_p * 3)(), c_size_t()
    hsa("hsa_system_get_major_extension_table", LOADER_EXTENSION, 1, c_size_t(24), functions)
    query = CFUNCTYPE(c_int, c_void_p, c_void_p)(functions[1] or 0)
    query(None, byref(count))
    table = ctypes.create_string_buffer(SEGMENT_DESCRIPTOR.size * count.value)
    need(query(table, byref(count)) == 0 and count.value == 1, "ROCr lists no image")
    return int(SEGMENT_DESCRIPTOR.unpack(table.raw)[0])


def describe_symbol(hsa: Runtime, symbol: c_uint64, code: CodeObject, base: int) -> str:
    def get(attribute: int) -> int:
        value = c_uint64()
        hsa("hsa_executable_symbol_get_info", symbol, attribute, byref(value))
        return value.value

    text = ctypes.create_string_buffer(get(NAME_LENGTH) + 1)
    hsa("hsa_executable_symbol_get_info", symbol, NAME, text)
    name, is_kernel = text.value.decode(), get(SYMBOL_KIND) == KIND_KERNEL
    if name == "supplied":
        return ""
    address = get(KERNEL_OBJECT if is_kernel else VARIABLE_ADDRESS)
    need(address == base + code.address_of(name), f"ROCr and .dynsym disagree on {name}")
    if not is_kernel:
        return f"variable {name} size={get(VARIABLE_SIZE)}\n"
    return f"kernel {name} {' '.join(f'{key}={get(n)}' for key, n in ROCR_FIGURES.items())}\n"


def load_in_rocr(path: str) -> None:
    """ROCr accepts much that would go wrong later, so its image is held against the file."""
    code, hsa = CodeObject(path), Runtime("libhsa-runtime64.so")
    hsa("hsa_init")
    gpu, reader, executable = find_gpu(hsa), c_uint64(), c_uint64()
    hsa(
        "hsa_code_object_reader_create_from_memory",
        code.data,
        c_size_t(len(code.data)),
        byref(reader),
    )
    hsa("hsa_executable_create_alt", 0, 0, None, byref(executable))
    hsa(
        "hsa_executable_agent_global_variable_define",
        executable,
        gpu,
        b"supplied",
        c_void_p(SUPPLIED),
    )
    hsa("hsa_executable_load_agent_code_object", executable, gpu, reader, None, None)
    hsa("hsa_executable_freeze", executable, None)
    base = find_image(hsa) - code.segments[0].start
    for start, data, _ in code.load(base):
        need(ctypes.string_at(start, len(data)) == data, "a loaded segment is not as the file asks")

    symbols: list[c_uint64] = []

    def visit(_executable: int, _agent: int, symbol: int, _: object) -> int:
        symbols.append(c_uint64(symbol))
        return 0

    visitor = CFUNCTYPE(c_int, c_uint64, c_uint64, c_uint64, c_void_p)(visit)
    hsa("hsa_executable_iterate_agent_symbols", executable, gpu, visitor, None)
    print(*sorted(describe_symbol(hsa, symbol, code, base) for symbol in symbols), sep="", end="")


def load_in_hip(path: str, *names: str) -> None:
    hip, module, found = Runtime("libamdhip64.so"), c_void_p(), c_void_p()
    hip("hipModuleLoad", byref(module), os.fsencode(path))
    for name in names:
        if name.startswith("="):
            hip("hipModuleGetGlobal", byref(found), byref(c_size_t()), module, name[1:].encode())
            print("variable", name[1:], c_int.from_address(found.value or 0).value)
            continue
        hip("hipModuleGetFunction", byref(found), module, name.encode())
        figures, value = [], c_int()
        for key, attribute in HIP_FIGURES.items():
            hip("hipFuncGetAttribute", byref(value), attribute, found)
            figures.append(f"{key}={value.value}")
        print("kernel", name, *figures)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "rocr":
            load_in_rocr(sys.argv[2])
        else:
            load_in_hip(*sys.argv[2:])
    except Fault as fault:
        sys.exit(str(fault))
