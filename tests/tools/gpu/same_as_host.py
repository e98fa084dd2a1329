"""usage: same_as_host.py FILE KERNEL...

Runs each kernel in the emulator and in ./host, and fails unless both store the same words."""

import re
import struct
import subprocess
import sys

from code_object import CodeObject, Fault, need
from emulator import INPUT, Wave
from listing import Listing

FOUR_GIB_BOUNDARY, PAGE = 0x7F12_0000_0000, 4096


def metadata_of(path: str, kernel: str) -> dict[str, str]:
    entries: dict[str, dict[str, str]] = {}
    text = subprocess.check_output(["dump", "--metadata", path], text=True)
    for index, key, value in re.findall(
        r'^amdhsa\.kernels\[(\d+)\]\.(\w+): "?(.*?)"?$', text, re.M
    ):
        entries.setdefault(index, {})[key] = value
    for entry in entries.values():
        if entry["symbol"] == kernel + ".kd":
            return entry
    raise Fault("it has no metadata")


def compare(listing: Listing, kernel: str) -> None:
    expected = struct.unpack("<64I", subprocess.check_output(["./host", kernel], input=INPUT))
    need(any(expected), "it stores nothing on the host")
    metadata = metadata_of(listing.code.path, kernel)
    # With a 4 GiB boundary just below the code and just above it, a lost carry shows.
    for edge in listing.ranges[0].start, listing.ranges[-1].stop + PAGE - 1:
        wave = Wave(listing, kernel, metadata, FOUR_GIB_BOUNDARY - (edge & -PAGE))
        for i, word in enumerate(struct.unpack("<64I", wave.run())):
            need(word == expected[i], f"out[{i}] is {word:#x}, but {expected[i]:#x} on the host")


def main(path: str, *kernels: str) -> None:
    listing = Listing(CodeObject(path))
    for kernel in kernels:
        try:
            compare(listing, kernel)
        except Fault as fault:
            sys.exit(f"{kernel}: {fault}")
        print(f"{kernel}: as on the host")


if __name__ == "__main__":
    main(*sys.argv[1:])
