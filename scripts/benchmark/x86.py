"""Turns a workload into one for x86-64, so that mold can do the same work.

Only each object's machine and the types of its relocations change. The code becomes nonsense, which
makes no difference to a linker.
"""

import struct
from pathlib import Path
from typing import Iterator

EM_X86_64, SHT_RELA, RELA_SIZE, AR_HEADER_SIZE = 62, 4, 24, 60
# The AMDGPU types that each x86-64 type stands for: 64, PC32, GOTPCREL, 32 and PC64.
STANDS_FOR = {1: [3], 2: [4, 10, 11], 9: [7, 8, 9], 10: [1, 2, 6], 24: [5]}
X86_TYPE = {ours: theirs for theirs, types in STANDS_FOR.items() for ours in types}
TRANSLATION = bytes(X86_TYPE.get(number, 0) for number in range(256))


def objects_in(data: memoryview) -> Iterator[memoryview]:
    if data[:4] == b"\x7fELF":
        yield data
    elif data[:8] == b"!<arch>\n":
        rest = data[8:]
        while len(rest) >= AR_HEADER_SIZE:
            end = AR_HEADER_SIZE + int(bytes(rest[48:58]))
            yield from objects_in(rest[AR_HEADER_SIZE:end])
            rest = rest[end + end % 2 :]


def retarget(elf: memoryview) -> None:
    struct.pack_into("<H", elf, 7, 0)  # The OS ABI and its version.
    struct.pack_into("<H", elf, 18, EM_X86_64)
    struct.pack_into("<I", elf, 48, 0)  # e_flags
    (table,), (count,) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<H", elf, 60)
    for kind, start, size in struct.iter_unpack("<4xI16xQQ24x", elf[table : table + 64 * count]):
        if kind == SHT_RELA:
            types = elf[start + 8 : start + size : RELA_SIZE]
            types[:] = bytes(types).translate(TRANSLATION)


def twin_of(folder: Path) -> Path:
    twin = folder.with_name(folder.name + "-x86")
    if not (twin / "link.args").exists():
        twin.mkdir(exist_ok=True)
        for path in [*folder.glob("*.[oa]"), folder / "link.args"]:
            data = bytearray(path.read_bytes())
            for elf in objects_in(memoryview(data)):
                retarget(elf)
            (twin / path.name).write_bytes(data)
    return twin
