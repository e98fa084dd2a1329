"""A linked code object, and the image that a loader must make of it."""

import struct
from pathlib import Path
from typing import NamedTuple

PT_LOAD, SHT_RELA, SHT_DYNSYM, SHF_ALLOC, SHN_ABS = 1, 4, 11, 2, 0xFFF1
PF_X, PF_W = 1, 2
ABS64, RELATIVE64 = 3, 13
SUPPLIED = 0x5500_0030_0000  # The address that the loader gives to `supplied` of kernel.h.


class Fault(Exception):
    """The file would not load, or its code would go wrong on a GPU."""


def need(condition: object, why: str) -> None:
    if not condition:
        raise Fault(why)


class Region(NamedTuple):
    start: int
    data: bytearray
    flags: int = 0


class Symbol(NamedTuple):
    name: str
    section: int
    value: int


class Memory(list[Region]):
    def view(self, at: int, size: int, store: bool = False) -> memoryview:
        for start, data, flags in self:
            if start <= at <= start + len(data) - size:
                need(flags & PF_W or not store, f"store to read-only {at:#x}")
                return memoryview(data)[at - start : at - start + size]
        raise Fault(f"access to unmapped {at:#x}")


class CodeObject:
    def __init__(self, path: str) -> None:
        self.path = path
        self.data = data = Path(path).read_bytes()
        phoff, shoff, flags, phnum, shnum = struct.unpack_from("<QQI4xH2xH", data, 32)
        self.machine: int = flags & 0xFF
        self.segments = Memory(
            Region(address, bytearray(data[at : at + size].ljust(memory_size, b"\0")), rights)
            for kind, rights, at, address, size, memory_size in struct.iter_unpack(
                "<IIQQ8xQQ8x", data[phoff : phoff + 56 * phnum]
            )
            if kind == PT_LOAD
        )
        self.symbols: list[Symbol] = []
        self.relocations: list[tuple[int, ...]] = []
        sections = list(struct.iter_unpack("<4xIQ8xQQI20x", data[shoff : shoff + 64 * shnum]))
        for kind, flags, at, size, link in sections:
            if kind == SHT_RELA and flags & SHF_ALLOC:
                self.relocations += struct.iter_unpack("<QIIq", data[at : at + size])
            elif kind == SHT_DYNSYM:
                for name, index, value in struct.iter_unpack("<I2xHQ8x", data[at : at + size]):
                    name += sections[link][2]
                    self.symbols.append(
                        Symbol(data[name : data.index(0, name)].decode(), index, value)
                    )

    def address_of(self, name: str) -> int:
        for symbol in self.symbols:
            if symbol.name == name and symbol.section:
                return symbol.value
        raise Fault(f"{name} is not exported")

    def load(self, base: int) -> Memory:
        memory = Memory(Region(base + at, data.copy(), flags) for at, data, flags in self.segments)
        for offset, kind, index, addend in self.relocations:
            need(kind in (ABS64, RELATIVE64), f"dynamic relocation of type {kind}")
            symbol, value = self.symbols[index], base
            if kind == ABS64 and not symbol.section:
                need(symbol.name == "supplied", f"the loader cannot resolve {symbol.name}")
                value = SUPPLIED
            elif kind == ABS64:
                value = symbol.value + base * (symbol.section != SHN_ABS)
            memory.view(base + offset, 8)[:] = struct.pack("<Q", (value + addend) % 2**64)
        return memory
